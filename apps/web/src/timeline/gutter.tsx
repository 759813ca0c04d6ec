import type { Thread } from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import type { Move } from "./gestures.js";
import type { Band, Layout } from "./layout.js";
import { ranksLabel } from "./tooltip.js";

interface Props {
  readonly layout: Layout;
  readonly open: ReadonlySet<string>;
  readonly threads: ReadonlyMap<number, readonly Thread[]>;
  readonly onToggle: (key: string) => void;
  readonly move: Move;
}

const GROUP_PIXELS = 28;

const boxOf = ({ top, height }: Pick<Band, "top" | "height">): Record<string, string> => ({
  top: `${top}px`,
  height: `${height}px`,
});

/** Rows too thin for a label each are labelled in groups, which zoom to their ranks. */
function Groups({ layout: { bands, height }, move }: Props): VNode {
  const size = 2 ** Math.max(0, Math.ceil(Math.log2((GROUP_PIXELS * bands.length) / height)));
  const groups = Array.from({ length: Math.ceil(bands.length / size) }, (_, group) => {
    const [first, last] = [bands[group * size], bands[Math.min(bands.length, (group + 1) * size) - 1]];
    return {
      rank: first.rank,
      ranks: last.rank + last.ranks - first.rank,
      top: first.top,
      height: last.top + last.height - first.top,
    };
  });
  return (
    <>
      {groups.map(({ rank, ranks, ...box }) => (
        <button
          key={rank}
          type="button"
          class="group"
          style={boxOf(box)}
          title="Zoom to these ranks"
          aria-label={`Zoom to ranks ${ranksLabel({ rank, ranks })}`}
          onClick={() => move({ rank, ranks })}
        >
          {box.height >= 12 && ranksLabel({ rank, ranks })}
        </button>
      ))}
    </>
  );
}

function Label({ band, open, threads, onToggle }: Props & { band: Band }): VNode {
  const { rank, thread, depth } = band;
  if (depth > 0) {
    return (
      <div class="depth" style={boxOf(band)}>
        depth {depth}
      </div>
    );
  }
  const own = open.has(`${rank}`) ? (threads.get(rank) ?? []) : [];
  const name = own.find((each) => each.thread === thread)?.name || `Thread ${thread}`;
  const toggle = (key: string, text: string, label: string): VNode => (
    <button type="button" aria-expanded={open.has(key)} aria-label={label} title={label} onClick={() => onToggle(key)}>
      {text}
    </button>
  );
  return (
    <div style={boxOf(band)}>
      {thread === 0 && toggle(`${rank}`, own.length > 1 ? `${rank}` : `Rank ${rank}`, `Rank ${rank}`)}
      {own.length > 1 && <span>{toggle(`${rank}.${thread}`, name, `Rank ${rank}, ${name}`)}</span>}
    </div>
  );
}

export function Gutter(props: Props): VNode {
  const { bands, isRoomy, height } = props.layout;
  return (
    <div class="gutter" style={{ height: `${height}px` }}>
      {isRoomy ? (
        bands.map((band) => <Label key={`${band.rank}.${band.thread}.${band.depth}`} band={band} {...props} />)
      ) : (
        <Groups {...props} />
      )}
    </div>
  );
}
