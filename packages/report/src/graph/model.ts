import {
  type Cell,
  formatBytes,
  formatCount,
  formatPercent,
  formatSeconds,
  type GraphChart,
  type Result,
  rowsOf,
} from "@rankscope/core";
import { tableOf } from "../charts/columns.js";
import { printable } from "../text/terminal.js";

export interface GraphNode {
  readonly id: number;
  readonly step: number;
  readonly kind: string;
  readonly label: string;
  /** Who runs it, its time and its size. */
  readonly detail: string;
  readonly tooltip: string;
  readonly isCritical: boolean;
  /** What a loop holds. */
  readonly children: GraphNode[];
}

export interface GraphEdge {
  readonly from: number;
  readonly to: number;
  readonly kind: string;
  readonly label: string;
}

export interface Graph {
  readonly roots: readonly GraphNode[];
  readonly edges: readonly GraphEdge[];
}

/** Light enough for dark text, on a light or a dark page. */
export const FILLS: Readonly<Record<string, string>> = {
  computation: "#cfe3f7",
  communication: "#fbdcb4",
  group: "#e3e6ea",
};
export const CRITICAL = "#c62828";
export const MESSAGE = "#d9730d";
/** A task is marked from this share of the critical path on. */
const MARKED = 0.02;

const numberIn = (cell: Cell | undefined): number | undefined => (typeof cell === "number" ? cell : undefined);
const textIn = (cell: Cell | undefined): string => (cell === null || cell === undefined ? "" : printable(String(cell)));
const joined = (parts: readonly (string | false | undefined)[], by: string): string => parts.filter(Boolean).join(by);

/** Nodes need the columns `id` and `label`, and edges `from` and `to`. The rest is shown where it is there. */
export function graphOf(result: Pick<Result, "tables">, chart: GraphChart): Graph {
  const [rows, edgeRows] = [chart.table, chart.edges].map((name) => rowsOf(result, tableOf(result, chart, name).name));
  const criticalTotal = rows.reduce(
    (sum, row) => sum + (row.kind === "loop" ? 0 : (numberIn(row.criticalSeconds) ?? 0)),
    0,
  );
  const byId = new Map<Cell, GraphNode>();
  const roots: GraphNode[] = [];
  for (const [id, row] of rows.entries()) {
    const [count = 1, seconds, bytes] = [row.count, row.seconds, row.bytes].map(numberIn);
    const share = (numberIn(row.criticalSeconds) ?? 0) / criticalTotal;
    const kind = textIn(row.kind);
    const isCritical = kind !== "loop" && share >= MARKED;
    const times =
      (count !== 1 || kind === "loop") && `×${count >= 100 ? formatCount(count) : Number(count.toPrecision(2))}`;
    const runBy = textIn(row.runBy);
    const node = {
      id,
      step: numberIn(row.step) ?? id,
      kind,
      label: joined([textIn(row.label ?? row.id), textIn(row.peers), times], " "),
      detail: joined(
        [
          seconds !== undefined && formatSeconds(seconds),
          runBy !== "all" && runBy.replace(/^\d+$/, "rank $&").replace(/^\d+(?=[-,]| and)/, "ranks $&"),
          bytes !== undefined && formatBytes(bytes),
          isCritical && `${formatPercent(share)} critical`,
        ],
        " · ",
      ),
      tooltip: Array.isArray(row.callPath) ? printable(row.callPath.join(" > ")) : "",
      isCritical,
      children: [],
    };
    (byId.get(row.parent)?.children ?? roots).push(node);
    byId.set(row.id, node);
  }
  const edges = edgeRows.flatMap((row) => {
    const [from, to] = [byId.get(row.from), byId.get(row.to)];
    const [count, bytes] = [row.count, row.bytes].map(numberIn);
    const label = count && bytes !== undefined ? `${formatCount(count)} × ${formatBytes(bytes / count)}` : "";
    return from && to ? [{ from: from.id, to: to.id, kind: textIn(row.kind), label }] : [];
  });
  return { roots, edges };
}
