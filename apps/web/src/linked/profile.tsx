import { formatCount, formatPercent, formatSeconds } from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import { type ProfileEntry, type ProfileView, Swatch, type TreeNode } from "@rankscope/report/display";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { SourceLink } from "../source.js";
import { Empty } from "../status.js";
import type { ChangeView } from "../view.js";

/** A call path starts open if it has this share of the time. */
const OPEN_SHARE = 0.02;

export function Share({ fraction, colour }: { fraction: number; colour: string }): VNode {
  return (
    <td class="number share">
      {Number.isFinite(fraction) ? formatPercent(fraction, 1) : "-"}
      <i style={{ width: `calc((100% - 8px) * ${Math.min(1, fraction || 0)})`, background: colour }} />
    </td>
  );
}

const timeOf = (seconds: number, { seconds: all }: ProfileView): string => (all > 0 ? formatSeconds(seconds) : "-");
const callsOf = ({ calls }: ProfileEntry): string => (calls ? formatCount(calls) : "-");

export function Headings({ names }: { names: readonly string[] }): VNode {
  return (
    <thead>
      <tr>
        {names.map((name, column) => (
          <th key={name} scope="col" class={column > 0 ? "number" : undefined}>
            {name}
          </th>
        ))}
      </tr>
    </thead>
  );
}

interface Props {
  readonly profile: ProfileView;
  readonly change: ChangeView;
}

/** Exclusive time by region. `onPick` is given the name of one that is clicked. */
export function Functions({ profile, change, onPick }: Props & { onPick?: (name: string) => void }): VNode {
  const { functions, functionCount, seconds } = profile;
  if (functions.length === 0) return <Empty text="No calls in this range." />;
  return (
    <>
      <table aria-label="Functions">
        <Headings names={["Function", "Calls", "Exclusive", "Share"]} />
        <tbody>
          {functions.map((entry) => (
            <tr key={entry.name}>
              <td class="name" title={entry.name}>
                <div class="line">
                  <Swatch colour={entry.colour} />
                  {onPick && entry.calls !== null ? (
                    <button type="button" onClick={() => onPick(entry.name)}>
                      {shortName(entry.name)}
                    </button>
                  ) : (
                    <span>{shortName(entry.name)}</span>
                  )}
                  <SourceLink source={entry.source} region={entry.name} change={change} />
                </div>
              </td>
              <td class="number">{callsOf(entry)}</td>
              <td class="number">{timeOf(entry.exclusiveSeconds, profile)}</td>
              <Share fraction={entry.exclusiveSeconds / seconds} colour={entry.colour} />
            </tr>
          ))}
        </tbody>
      </table>
      {functionCount > functions.length && (
        <p class="note">{formatCount(functionCount - functions.length)} smaller ones are left out.</p>
      )}
    </>
  );
}

export function CallTree({ profile, change }: Props): VNode {
  const [chosen, setChosen] = useState<ReadonlyMap<number, boolean>>(new Map());
  const { tree, seconds } = profile;
  if (tree.length === 0) return <Empty text="No calls in this range." />;
  const isOpen = ({ id, inclusiveSeconds }: TreeNode): boolean =>
    chosen.get(id) ?? inclusiveSeconds >= seconds * OPEN_SHARE;
  let closedAt = Number.POSITIVE_INFINITY;
  const rows = tree.map((node, index) => {
    if (node.depth > closedAt) return null;
    closedAt = isOpen(node) ? Number.POSITIVE_INFINITY : node.depth;
    const label = (
      <>
        <Swatch colour={node.colour} />
        {shortName(node.name)}
      </>
    );
    return (
      <tr key={node.id}>
        <td class="name" title={node.name} style={{ paddingLeft: `${4 + 10 * Math.min(node.depth, 16)}px` }}>
          <div class="line">
            {" "}
            {tree[index + 1]?.depth > node.depth ? (
              <button
                type="button"
                aria-expanded={isOpen(node)}
                onClick={() => setChosen(new Map(chosen).set(node.id, !isOpen(node)))}
              >
                {label}
              </button>
            ) : (
              <span class="leaf">{label}</span>
            )}
            <SourceLink source={node.source} region={node.name} change={change} />
          </div>
        </td>
        <td class="number">{callsOf(node)}</td>
        <td class="number">{timeOf(node.inclusiveSeconds, profile)}</td>
        <Share fraction={node.inclusiveSeconds / seconds} colour={node.colour} />
      </tr>
    );
  });
  return (
    <table aria-label="Call tree">
      <Headings names={["Call path", "Calls", "Inclusive", "Share"]} />
      <tbody>{rows}</tbody>
    </table>
  );
}
