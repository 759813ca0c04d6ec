import { formatCount } from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import { COLOURS, Swatch } from "@rankscope/report/display";
import type { VNode } from "preact";
import type { Frame } from "../explorer/index.js";
import { PATH } from "./draw.js";
import { useSize } from "./size.js";

const MAX_LISTED = 200;
const LETTER_PIXELS = 7;
const ENTRY_PIXELS = 26;
const MORE_PIXELS = 70;
/** Longer names are cut, in timeline.css. */
const MAX_NAME_PIXELS = 150;

interface Entry {
  readonly name: string;
  readonly colour: string;
}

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

function entriesOf({ picture, colours, criticalPath }: Frame, isSearching: boolean): Entry[] {
  const hasWaits = !isSearching && picture.rows.some(({ waits }) => waits.length > 2 || waits[0] > 0);
  return [
    ...(criticalPath.length > 0 ? [{ name: "critical path", colour: PATH }] : []),
    ...(hasWaits ? [{ name: "waiting", colour: COLOURS.waiting }] : []),
    ...picture.legend
      .map((entry, index) => ({ ...entry, colour: colours[index] }))
      .filter(({ faded }) => !faded)
      .sort((a, b) => b.pixels - a.pixels),
  ];
}

const itemOf = ({ name, colour }: Entry): VNode => (
  <li key={name} title={name}>
    <Swatch colour={colour} />
    {shortName(name)}
  </li>
);

interface Props {
  readonly frame: Frame;
  readonly ranksPerRow: number;
  readonly isSearching: boolean;
  /** A lower timeline needs the room, and would say what the upper one does. */
  readonly hasNotes: boolean;
}

/** The regions in sight, those with the most pixels first. Those that find no room are a click away. */
export function Legend({ frame, ranksPerRow, isSearching, hasNotes }: Props): VNode {
  const [area, { width }] = useSize();
  const entries = entriesOf(frame, isSearching);
  let used = 0;
  const shown = entries.filter(({ name }, index) => {
    used += ENTRY_PIXELS + Math.min(MAX_NAME_PIXELS, LETTER_PIXELS * shortName(name).length);
    return used + (index < entries.length - 1 ? MORE_PIXELS : 0) <= width;
  });
  const rest = entries.slice(shown.length);
  return (
    <>
      <div class="legend" ref={area}>
        <ul aria-label="Legend">
          {shown.map(itemOf)}
          {entries.length === 0 && (
            <li class="muted">{isSearching ? "No match in this range." : "No calls in this range."}</li>
          )}
        </ul>
        {rest.length > 0 && width > 0 && (
          <details class="popup">
            <summary>{formatCount(rest.length)} more</summary>
            <ul>
              {rest.slice(0, MAX_LISTED).map(itemOf)}
              {rest.length > MAX_LISTED && <li class="muted">and {formatCount(rest.length - MAX_LISTED)} smaller</li>}
            </ul>
          </details>
        )}
      </div>
      {hasNotes && <span class="muted notes">{notesOn(frame, ranksPerRow).join(" · ")}</span>}
    </>
  );
}
