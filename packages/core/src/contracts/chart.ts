interface ChartBase {
  readonly name: string;
  readonly title: string;
  /** A table of the same result. The other strings name its columns, whose units label the axes. */
  readonly table: string;
}

/** One bar for each value of `category`. Several `values`, or a `series` column, stack. */
export interface BarChart extends ChartBase {
  readonly kind: "bar";
  readonly category: string;
  readonly values: readonly string[];
  readonly series?: string;
}

export interface LineChart extends ChartBase {
  readonly kind: "line";
  readonly x: string;
  readonly y: string;
  readonly series?: string;
  /** The columns of an interval around `y`. */
  readonly band?: readonly [low: string, high: string];
  /** The column of what `y` would ideally be, such as a perfect speed-up. */
  readonly ideal?: string;
  readonly log?: "x" | "y" | "xy";
  /** Single points drawn over the lines, from another table: measurements on a model, regions on a roofline. */
  readonly points?: { readonly table: string; readonly x: string; readonly y: string; readonly label?: string };
}

export interface HeatmapChart extends ChartBase {
  readonly kind: "heatmap";
  readonly x: string;
  readonly y: string;
  readonly value: string;
}

/** `table` holds the nodes, and `edges` names the table that joins them. */
export interface GraphChart extends ChartBase {
  readonly kind: "graph";
  readonly edges: string;
}

/** What to draw, as data. Only renderers draw. */
export type Chart = BarChart | LineChart | HeatmapChart | GraphChart;
