import { formatCount, formatSeconds } from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import { COLOURS, idInWords } from "@rankscope/report/display";
import type { Chain, Point } from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import type { Details, WaitEntry } from "../explorer/index.js";
import { SourceLink } from "../source.js";
import { Empty } from "../status.js";
import { callersOf } from "../timeline/tooltip.js";
import type { ChangeView } from "../view.js";
import { Headings, Share } from "./profile.js";

/** The middle of a longer chain is folded. */
const MAX_STEPS = 12;

const lastName = (callPath: readonly string[]): string => shortName(callPath[callPath.length - 1]);
const who = ([rank, thread]: Point): string => `${rank}${thread > 0 ? ` (thread ${thread})` : ""}`;

export function Waits({
  details: { waits },
  onPick,
}: {
  details: Details;
  onPick: (kind: WaitEntry["kind"]) => void;
}): VNode {
  if (!waits) return <Empty text="None of the loaded plugins finds wait states." />;
  if (waits.entries.length === 0) return <Empty text="No waiting was found in this range." />;
  return (
    <table aria-label="Wait states">
      <Headings names={["Pattern and call", "Time", "Share"]} />
      <tbody>
        {waits.entries.map(({ pattern, callPath, seconds, fraction, kind }) => (
          <tr key={`${kind.pattern} ${kind.callPath}`}>
            <td class="name" title={callPath.join(" > ")}>
              <button type="button" title="Follow the longest of these to its cause" onClick={() => onPick(kind)}>
                {idInWords(pattern)}
              </button>
              <div class="muted">
                {lastName(callPath)}
                {callPath.length > 1 && ` in ${lastName(callPath.slice(0, -1))}`}
              </div>
            </td>
            <td class="number">{formatSeconds(seconds)}</td>
            <Share fraction={fraction} colour={COLOURS.waiting} />
          </tr>
        ))}
      </tbody>
      {waits.count > waits.entries.length && (
        <caption class="note">{formatCount(waits.count - waits.entries.length)} smaller ones are left out.</caption>
      )}
    </table>
  );
}

/** A wait, step by step back to the work that caused it. */
export function ChainView({ chain: { waits, origin }, change }: { chain: Chain; change: ChangeView }): VNode {
  const cause = waits[waits.length - 1].cause;
  const folded = Math.max(0, waits.length - MAX_STEPS);
  return (
    <div class="chain">
      {cause && origin && (
        <p class="origin">
          It starts on <strong>rank {who(cause.start)}</strong>, which spent {formatSeconds(origin.seconds)} of the last
          wait in <strong>{lastName(origin.callPath)}</strong>
          {origin.callPath.length > 1 && <span class="muted"> ({callersOf(origin.callPath)})</span>}.{" "}
          <SourceLink {...origin.place} change={change} />
        </p>
      )}
      <ol>
        {waits.map(({ pattern, callPath, start, seconds, cause }, step) => {
          if (folded > 0 && step === MAX_STEPS / 2)
            return (
              <li key={step} class="folded muted">
                {folded} more ranks pass it on.
              </li>
            );
          return (
            (step < MAX_STEPS / 2 || step >= MAX_STEPS / 2 + folded) && (
              <li key={step} value={step + 1} title={`${idInWords(pattern)} in ${callPath.join(" > ")}`}>
                Rank {who(start)} waits {formatSeconds(seconds)} in {lastName(callPath)}
                {cause && ` for rank ${who(cause.start)}`}
              </li>
            )
          );
        })}
      </ol>
    </div>
  );
}
