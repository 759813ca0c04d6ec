import { formatCount, shortName } from "@rankscope/core";
import { COLOURS, Swatch } from "@rankscope/report/display";
import type { VNode } from "preact";
import type { Frame } from "../explorer/index.js";

const MAX_ENTRIES = 12;

/** What the picture leaves out or merges. */
function notesOn({ picture, links }: Frame, ranksPerRow: number): string[] {
  const hidden = [
    ...(links && !links.messages ? [`${formatCount(links.messageCount)} messages`] : []),
    ...(links && !links.collectives ? ["collectives"] : []),
  ];
  const sampled = picture.sampled ? `, drawn from ${picture.sampled}` : "";
  return [
    ...(ranksPerRow > 1 ? [`${formatCount(ranksPerRow)} ranks a row${sampled}`] : []),
    ...(hidden.length > 0 ? [`zoom in for ${hidden.join(" and ")}`] : []),
  ];
}

/** The regions in sight, those with the most pixels first. */
export function Legend({
  frame,
  ranksPerRow,
  isSearching,
}: {
  frame: Frame;
  ranksPerRow: number;
  isSearching: boolean;
}): VNode {
  const entries = frame.picture.legend
    .map((entry, index) => ({ ...entry, colour: frame.colours[index] }))
    .filter(({ faded }) => !faded)
    .sort((a, b) => b.pixels - a.pixels);
  const hasWaits = !isSearching && frame.picture.rows.some(({ waits }) => waits.length > 2 || waits[0] > 0);
  return (
    <>
      <ul class="legend" aria-label="Legend">
        {hasWaits && (
          <li>
            <Swatch colour={COLOURS.waiting} />
            waiting
          </li>
        )}
        {entries.slice(0, MAX_ENTRIES).map(({ name, colour }) => (
          <li key={name} title={name}>
            <Swatch colour={colour} />
            {shortName(name)}
          </li>
        ))}
        {entries.length === 0 && (
          <li class="muted">{isSearching ? "No match in this range." : "No calls in this range."}</li>
        )}
      </ul>
      <span class="muted">{notesOn(frame, ranksPerRow).join(" · ")}</span>
    </>
  );
}
