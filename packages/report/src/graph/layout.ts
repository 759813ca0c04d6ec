import type { GraphNode } from "./model.js";

export interface Placed {
  readonly node: GraphNode;
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
  /** Where an arrow from above ends: at the frames that open with it, so as not to cross their titles. */
  readonly entry: number;
  /** Counts the rows of tasks from the top. -1 for a loop. */
  readonly row: number;
}

const NODE_HEIGHT = 34;
const NODE_WIDTH = 300;
const GAP = 14;
const INSET = 10;
const LOOP_HEADER = 22;

/** A program reads from top to bottom: a row for each step, with its classes side by side and loops as frames. */
export function layOut(roots: readonly GraphNode[], left: number, right: number): { placed: Placed[]; height: number } {
  const placed: Placed[] = [];
  let [y, row] = [GAP / 2, 0];
  let opened: number | undefined;
  const place = (nodes: readonly GraphNode[], from: number, to: number): void => {
    for (let at = 0; at < nodes.length; ) {
      const [node, top] = [nodes[at], y];
      if (node.children.length > 0) {
        const inset = to - from > NODE_WIDTH ? INSET : 2;
        opened ??= y;
        y += LOOP_HEADER;
        place(node.children, from + inset, to - inset);
        y += INSET - GAP;
        placed.push({ node, x: from, y: top, width: to - from, height: y - top, entry: top, row: -1 });
        at++;
      } else {
        const first = at;
        while (at < nodes.length && nodes[at].step === node.step && nodes[at].children.length === 0) at++;
        const pitch = Math.min(NODE_WIDTH + INSET, (to - from + INSET) / (at - first));
        const start = (from + to + INSET - pitch * (at - first)) / 2;
        for (const [index, one] of nodes.slice(first, at).entries()) {
          placed.push({
            node: one,
            x: start + index * pitch,
            y,
            width: pitch - INSET,
            height: NODE_HEIGHT,
            entry: opened ?? y,
            row,
          });
        }
        y += NODE_HEIGHT;
        row++;
        opened = undefined;
      }
      y += GAP;
    }
  };
  place(roots, left, right);
  return { placed, height: y };
}
