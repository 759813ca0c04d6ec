/** A rank's MPI calls, as a walk through the tree of its call sites. Node 0 is the root, and a parent's id is the lower. */
export interface Walk {
  readonly parent: readonly number[];
  /** Nodes with one key are the same place in the code, under other callers. */
  readonly key: readonly string[];
  /** By call: its leaf, and when it began. */
  readonly leaves: readonly number[];
  readonly times: readonly number[];
  /** The end of MPI_Init, and the start of MPI_Finalize. */
  readonly start: number;
  readonly end: number;
}

/** A node of the tree. A visit is a series of calls under it with no other call between; a leaf has one for each call. */
export interface Site {
  readonly id: number;
  readonly children: Site[];
  visits: number;
  /** From the first call of each visit to its last. */
  time: number;
  /** Its first and last call. */
  first: number;
  last: number;
  /** How many of its parent's visits it began, and how many it ended. */
  opens: number;
  closes: number;
}

export function sitesOf({ parent, leaves, times }: Walk): Site[] {
  const sites = parent.map(
    (_, id): Site => ({ id, children: [], visits: 0, time: 0, first: -1, last: -1, opens: 0, closes: 0 }),
  );
  for (const site of sites.slice(1)) sites[parent[site.id]].children.push(site);
  for (let call = 0; call <= leaves.length; call++) {
    const [from, to] = [call > 0 ? leaves[call - 1] : 0, call < leaves.length ? leaves[call] : 0];
    let [shared, other] = from === to ? [parent[to], parent[to]] : [from, to];
    while (shared !== other) {
      if (shared > other) shared = parent[shared];
      else other = parent[other];
    }
    for (let id = from; id > shared; id = parent[id]) {
      sites[id].time += times[call - 1];
      sites[id].last = call - 1;
      if (parent[id] !== shared) sites[id].closes++;
    }
    for (let id = to; id > shared; id = parent[id]) {
      sites[id].time -= times[call];
      if (sites[id].visits++ === 0) sites[id].first = call;
      if (parent[id] !== shared) sites[id].opens++;
    }
  }
  return sites;
}

/** The calls that begin a visit to one of the sites. */
export function entriesOf({ parent, leaves }: Walk, sites: readonly Site[]): number[] {
  const owner = new Int32Array(parent.length);
  for (const { id } of sites) owner[id] = id;
  for (let id = 1; id < parent.length; id++) owner[id] = owner[parent[id]] || owner[id];
  const entries: number[] = [];
  for (let call = 0, before = 0; call < leaves.length; before = owner[leaves[call++]]) {
    const own = owner[leaves[call]];
    if (own !== 0 && (own !== before || own === leaves[call])) entries.push(call);
  }
  return entries;
}
