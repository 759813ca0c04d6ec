import { timeTicks } from "@rankscope/report/display";
import type { StepsInSight, TimeRange } from "@rankscope/timeline/internal";
import type { VNode } from "preact";

const DIGIT_PIXELS = 7;

/** Round times, and under them a box for each step if the steps are few enough. */
export function Axis({ from, to, width, steps }: TimeRange & { width: number; steps?: StepsInSight | null }): VNode {
  const xOf = (seconds: number): number => ((seconds - from) / (to - from)) * width;
  const { first = 0, edges = [] } = steps?.marks ?? {};
  const room = (xOf(edges[edges.length - 1]) - xOf(edges[0])) / (edges.length - 1);
  const every = [1, 2, 5].find((count) => count * room > (`${steps?.last}`.length + 1) * DIGIT_PIXELS) ?? 10;
  return (
    <div class={steps === undefined ? "axis" : "axis stepped"} style={{ width: `${width}px` }}>
      {timeTicks(from, to, width).map(({ seconds, label }) => (
        <span key={label} style={{ left: `${xOf(seconds)}px` }}>
          {xOf(seconds) < width - label.length * DIGIT_PIXELS && label}
        </span>
      ))}
      {edges.slice(1).map((end, index) => {
        const [left, right] = [edges[index], end].map((time) => Math.max(0, Math.min(width, xOf(time))));
        const step = first + index;
        const label = right - left > 80 ? `step ${step}` : step % every === 0 && right > left && step;
        return (
          <b key={index} style={{ left: `${left}px`, width: `${Math.max(0, right - left - 1)}px` }}>
            {label}
          </b>
        );
      })}
    </div>
  );
}
