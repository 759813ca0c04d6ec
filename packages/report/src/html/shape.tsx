import { formatCount, formatPercent, formatSeconds } from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import type { VNode } from "preact";
import type { Section } from "../session/section.js";
import type { AccountView, LoopView } from "../session/shape.js";

/** Smaller parts are in the bar alone. */
const LISTED_SHARE = 0.005;

function Account({ account: { basis, parts } }: { account: AccountView }): VNode {
  return (
    <div class="account">
      <h3>Where the time went, {basis.toLowerCase()}</h3>
      <div class="stack" role="img" aria-label="The account">
        {parts.map(({ label, fraction, colour }) => (
          <i
            key={label}
            title={`${label}: ${formatPercent(fraction)}`}
            style={{ flexGrow: fraction, background: colour }}
          />
        ))}
      </div>
      <ul aria-label="Parts of the account">
        {parts
          .filter(({ fraction }) => fraction >= LISTED_SHARE)
          .map(({ label, seconds, fraction, colour }) => (
            <li key={label} title={`${formatSeconds(seconds)}, summed over ranks`}>
              <i class="swatch" style={{ background: colour }} />
              <span>{label}</span>
              {formatPercent(fraction, 1)}
            </li>
          ))}
      </ul>
    </div>
  );
}

function Loops({ loops }: { loops: readonly LoopView[] }): VNode {
  return (
    <div class="loops">
      <h3>Loops, inferred from what repeats</h3>
      <ul aria-label="Loops">
        {loops.map(({ depth, iterations, iterationSeconds, fraction, name, isSteps }, index) => (
          <li
            key={index}
            title={`${formatPercent(fraction)} of the run, at ${name}`}
            style={{ "--share": `${100 * fraction}%`, paddingLeft: `${10 * depth - 6}px` }}
          >
            <span>
              {formatCount(iterations)} {isSteps ? <strong>steps of</strong> : "×"} {formatSeconds(iterationSeconds)}{" "}
              <span class="muted">{shortName(name)}</span>
            </span>
            {formatPercent(fraction)}
          </li>
        ))}
      </ul>
    </div>
  );
}

/** A summary's first picture. It is nothing for another analysis. */
export function Shape({ section: { account, loops = [] } }: { section: Section }): VNode | null {
  if (!account && loops.length === 0) return null;
  return (
    <div class="shape">
      {account && <Account account={account} />}
      {loops.length > 0 && <Loops loops={loops} />}
    </div>
  );
}
