import { firstWhere } from "@rankscope/core/internal";
import { type Point, type Row, rankRows, ranksPerRow, type Thread } from "@rankscope/timeline/internal";

export interface Band extends Row {
  readonly top: number;
  readonly height: number;
}

export interface Layout {
  readonly bands: readonly Band[];
  readonly height: number;
  /** Whether each rank has room for a label, and so can be opened. */
  readonly isRoomy: boolean;
}

const THINNEST = 2;
/** Lines between thinner rows would outweigh them. */
const RULED = 10;
const LABELLED = 11;
const THICKEST = 72;
const OPENED = 18;
const MAX_DEPTH = 48;
const MAX_ROWS = 900;

export const isRoomy = (ranks: number, height: number): boolean => height / ranks >= LABELLED;

const maxRows = (height: number): number => Math.min(MAX_ROWS, height / THINNEST);
export const mergedRanks = (ranks: number, height: number): number => ranksPerRow(ranks, maxRows(height));

/** The rows of some ranks in a height. An opened rank shows its threads, and an opened thread its stack. */
export function rowsOf(
  ranks: readonly number[],
  height: number,
  open: ReadonlySet<string>,
  threads: ReadonlyMap<number, readonly Thread[]>,
): Row[] {
  const rows = rankRows(ranks, maxRows(height));
  if (!isRoomy(ranks.length, height)) return rows;
  const withOpened = rows.flatMap((row) => {
    const own = open.has(`${row.rank}`) ? threads.get(row.rank) : undefined;
    return (own ?? [{ depth: 0, thread: 0 }]).flatMap(({ depth, thread }) => {
      const isOpen = own?.length === 1 || open.has(`${row.rank}.${thread}`);
      return Array.from({ length: 1 + (isOpen ? Math.min(depth, MAX_DEPTH) : 0) }, (_, level) => ({
        ...row,
        thread,
        depth: level,
      }));
    });
  });
  return withOpened.slice(0, MAX_ROWS);
}

/** Rows share the height. If opened ones leave too little, the layout is taller than that. */
export function layOut(rows: readonly Row[], available: number): Layout {
  const inner = rows.filter(({ depth }) => depth > 0).length;
  const share = (available - inner * OPENED) / Math.max(1, rows.length - inner);
  const hasRoom =
    rows[0]?.ranks === 1 && isRoomy(rows.filter(({ thread, depth }) => thread + depth === 0).length, available);
  const pitch = hasRoom ? Math.max(LABELLED, Math.min(THICKEST, Math.floor(share))) : share;
  let bottom = 0;
  const bands = rows.map((row) => {
    const top = Math.round(bottom);
    bottom += row.depth > 0 ? OPENED : pitch;
    return { ...row, top, height: Math.round(bottom) - top - (pitch >= RULED ? 1 : 0) };
  });
  return { bands, height: Math.round(bottom), isRoomy: hasRoom };
}

export function bandAt({ bands }: Layout, y: number): Band | undefined {
  return bands.find(({ top, height }) => y >= top && y < top + height + 1);
}

/** Gives the band of a thread, or its rank's if that is closed. A rank out of sight gets one with no height, at the nearest edge. */
export function bandFinder({ bands, height }: Layout): (point: Point) => Pick<Band, "top" | "height"> {
  const mains = bands.filter(({ thread, depth }) => thread + depth === 0);
  const threads = new Map(
    bands.filter(({ thread, depth }) => thread > 0 && depth === 0).map((band) => [`${band.rank}.${band.thread}`, band]),
  );
  return ([rank, thread]) => {
    const next = firstWhere(0, mains.length, (index) => mains[index].rank + mains[index].ranks > rank);
    if (mains[next]?.rank <= rank) return threads.get(`${rank}.${thread}`) ?? mains[next];
    return { top: next === 0 ? -12 : (mains[next]?.top ?? height + 12), height: 0 };
  };
}
