import { formatBytes, formatPercent, formatSeconds, shortName } from "@rankscope/core";
import { formatTime, idInWords } from "@rankscope/report/display";
import type { Probe, Row } from "@rankscope/timeline/internal";
import type { VNode } from "preact";

const CALLERS = 4;

export function ranksLabel({ rank, ranks }: Pick<Row, "rank" | "ranks">): string {
  return ranks === 1 ? `${rank}` : `${rank}–${rank + ranks - 1}`;
}

/** The innermost callers of a call path. */
export function callersOf(callPath: readonly string[]): string {
  const callers = callPath.slice(0, -1).map(shortName);
  return (callers.length > CALLERS ? ["…", ...callers.slice(1 - CALLERS)] : callers).join(" > ");
}

interface Props {
  readonly probe: Probe;
  readonly row: Row & { readonly from: number; readonly to: number };
  /** The pointer, in the browser's window. */
  readonly x: number;
  readonly y: number;
}

export function Tooltip({ probe: { call, wait, shares, waitFraction }, row, x, y }: Props): VNode {
  const pixel = row.to - row.from;
  const place = {
    ...(x > innerWidth - 380 ? { right: `${innerWidth - x + 14}px` } : { left: `${x + 14}px` }),
    ...(y > innerHeight - 240 ? { bottom: `${innerHeight - y + 14}px` } : { top: `${y + 14}px` }),
  };
  return (
    <div class="tooltip" role="tooltip" style={place}>
      <div class="muted">
        {row.ranks === 1 ? "Rank" : "Ranks"} {ranksLabel(row)}
        {row.thread > 0 && `, thread ${row.thread}`} at {formatTime(row.from, pixel)}
      </div>
      {call ? (
        <>
          <strong>{call.callPath[call.callPath.length - 1].slice(0, 300)}</strong>
          {call.callPath.length > 1 && <div class="muted">in {callersOf(call.callPath)}</div>}
          {call.source && <div class="muted">{call.source.replace(/^.*\//, "")}</div>}
          <div>
            {formatSeconds(call.to - call.from)}, from {formatTime(call.from, pixel)}
          </div>
          {call.transfers.map(({ direction, peer, tag, bytes }, index) => (
            <div key={index}>
              {bytes === null ? "A message" : formatBytes(bytes)} {direction} rank {peer}, tag {tag}
            </div>
          ))}
          {call.transferCount > call.transfers.length && (
            <div class="muted">and {call.transferCount - call.transfers.length} more</div>
          )}
        </>
      ) : (
        <>
          <strong>{shares.length > 0 ? `In this pixel's ${formatSeconds(pixel)}` : "In no region"}</strong>
          {shares.map(({ name, fraction }) => (
            <div key={name}>
              {formatPercent(fraction)} {shortName(name)}
            </div>
          ))}
        </>
      )}
      {(wait || (!call && waitFraction > 0)) && (
        <div class="waiting">
          {wait
            ? `${idInWords(wait.pattern)}: waits ${formatSeconds(wait.seconds)}${wait.cause ? ` for rank ${wait.cause.start[0]}` : ""}.`
            : `${formatPercent(waitFraction)} of it is waiting.`}
          <div class="muted">Click to follow {wait ? "it" : "the longest wait"} to its cause.</div>
        </div>
      )}
    </div>
  );
}
