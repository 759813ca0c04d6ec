// The kernel imports this file too, so it holds only what is also AssemblyScript.

/** Who cannot leave a collective before whom has entered it. */
export enum Flow {
  Unknown = 0,
  Barrier = 1,
  AllToAll = 2,
  FromRoot = 3,
  ToRoot = 4,
  Prefix = 5,
}

/** Whether others need this member to have begun. */
export function gives(flow: Flow, isRoot: boolean, sent: number): boolean {
  return flow === Flow.Barrier || (flow === Flow.FromRoot ? isRoot : sent > 0);
}

/** Whether this member cannot finish before those that give have begun. */
export function takes(flow: Flow, isRoot: boolean, received: number): boolean {
  return flow === Flow.Barrier || (received > 0 && (flow !== Flow.ToRoot || isRoot));
}
