import { formatBytes, formatPercent, formatSeconds } from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import { formatTime, idInWords } from "@rankscope/report/display";
import type { Call, Message, Probe, Row, TimeRange, Wait } from "@rankscope/timeline/internal";
import type { ComponentChildren, VNode } from "preact";

const CALLERS = 4;

export function ranksLabel({ rank, ranks }: Pick<Row, "rank" | "ranks">): string {
  return ranks === 1 ? `${rank}` : `${rank}–${rank + ranks - 1}`;
}

/** The innermost callers of a call path. */
export function callersOf(callPath: readonly string[]): string {
  const callers = callPath.slice(0, -1).map(shortName);
  return (callers.length > CALLERS ? ["…", ...callers.slice(1 - CALLERS)] : callers).join(" > ");
}

export const waitInWords = ({ pattern, seconds, cause }: Wait): string =>
  `${idInWords(pattern)}: waits ${formatSeconds(seconds)}${cause ? ` for rank ${cause.start[0]}` : ""}.`;

/** `resolution` is the smallest time that is worth telling. */
export function CallFacts({ call, resolution }: { call: Call; resolution: number }): VNode {
  return (
    <>
      <strong>{shortName(call.callPath[call.callPath.length - 1])}</strong>
      {call.callPath.length > 1 && <div class="muted">in {callersOf(call.callPath)}</div>}
      <div>
        {formatSeconds(call.to - call.from)}, from {formatTime(call.from, resolution)}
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
  );
}

export function MessageFacts({ message, resolution }: { message: Message; resolution: number }): VNode {
  const { sent, received, bytes, tag } = message;
  return (
    <>
      <strong>
        Message from rank {sent[0]} to rank {received[0]}
      </strong>
      <div>
        {formatBytes(bytes)}, tag {tag}
      </div>
      <div>
        {formatSeconds(Math.max(0, received[2] - sent[2]))}, from {formatTime(sent[2], resolution)} to{" "}
        {formatTime(received[2], resolution)}
      </div>
    </>
  );
}

interface PixelProps {
  readonly probe: Probe;
  readonly row: Row & TimeRange;
  /** The name of the row's thread, if its rank is open. */
  readonly thread?: string;
}

export function PixelFacts({ probe: { call, wait, shares, waitFraction }, row, thread }: PixelProps): VNode {
  const pixel = row.to - row.from;
  return (
    <>
      <div class="muted">
        {row.ranks === 1 ? "Rank" : "Ranks"} {ranksLabel(row)}
        {row.thread > 0 && `, ${thread}`} at {formatTime(row.from, pixel)}
      </div>
      {call ? (
        <>
          <CallFacts call={call} resolution={pixel} />
          {call.place && <div class="muted">{call.place.source}</div>}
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
          {wait ? waitInWords(wait) : `${formatPercent(waitFraction)} of it is waiting.`}
          <div class="muted">Click to follow {wait ? "it" : "the longest wait"} to its cause.</div>
        </div>
      )}
    </>
  );
}

/** Beside the pointer, which is at `x` and `y` of the browser's window. */
export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }): VNode {
  const place = {
    ...(x > innerWidth - 380 ? { right: `${innerWidth - x + 14}px` } : { left: `${x + 14}px` }),
    ...(y > innerHeight - 240 ? { bottom: `${innerHeight - y + 14}px` } : { top: `${y + 14}px` }),
  };
  return (
    <div class="tooltip" role="tooltip" style={place}>
      {children}
    </div>
  );
}
