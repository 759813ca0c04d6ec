import { COMMUNICATION, PROFILE, ROOT, type Run } from "@rankscope/core";
import { functionAt, functionPaths, type Program } from "@rankscope/core/internal";
import { hubOf } from "./star.js";

/** The share of its time, or of its computation, that a rank must spend in functions that another never enters. */
const [MIN_OWN_TIME, MIN_OWN_WORK] = [0.5, 0.8];
/** With more kinds of ranks than this, they are tasks that fell differently, and no roles. */
const MAX_ROLES = 6;

/** What one rank runs. The maps are by function: a region, or -1 for none. */
class Repertoire {
  /** Its time in MPI counts for the function that calls it. */
  readonly seconds = new Map<number, number>([[-1, 0]]);
  readonly work = new Map<number, number>();
  /** The MPI functions that it calls, and whether one of them sends. */
  readonly calls = new Set<number>();
  sends = false;
  /** Its call paths, with their inclusive seconds. */
  readonly callPaths = new Map<number, number>();

  /** The share of some of its seconds that lies in functions which the other never enters. */
  ownShare(seconds: ReadonlyMap<number, number>, other: Repertoire): number {
    let [own, all] = [0, 0];
    for (const [region, spent] of seconds) {
      all += spent;
      if (!other.seconds.has(region)) own += spent;
    }
    return own / all;
  }
}

/** Each has a loop of its own, or they compute different things and hand them to each other in different ways. */
function differ(a: Repertoire, b: Repertoire): boolean {
  if (a.ownShare(a.seconds, b) >= MIN_OWN_TIME && b.ownShare(b.seconds, a) >= MIN_OWN_TIME) return true;
  return (
    a.sends &&
    b.sends &&
    !callAlike(a, b) &&
    a.ownShare(a.work, b) >= MIN_OWN_WORK &&
    b.ownShare(b.work, a) >= MIN_OWN_WORK
  );
}

const callAlike = (a: Repertoire, b: Repertoire): boolean =>
  a.calls.size === b.calls.size && [...a.calls].every((region) => b.calls.has(region));

/**
 * The ranks of one program by the part that they play, such as a master and its workers, or the particle and mesh ranks
 * of molecular dynamics. Each role is named after the outermost function that only it runs. Ranks that only compute
 * different things between the same MPI calls share out one job, and have no roles. Empty if all are alike.
 */
export async function rolesOf(run: Run): Promise<Program[]> {
  const { first, id, seconds } = (await run.get(PROFILE)).callPaths;
  const { callTree, definitions } = run;
  const { locations, regions } = definitions;
  const isMpi = callTree.under((region) => regions[region].paradigm === "mpi");
  const isEdge = callTree.under((region) => /^p?mpi_(init|finalize)/i.test(regions[region].name));
  const isSend = callTree.under((region) => /^p?mpi_(i?[bsr]?send|start)/i.test(regions[region].name));
  const owners = functionPaths(run);
  const communicates = isMpi.slice();
  for (let node = ROOT + 1; node < callTree.length; node++)
    if (isMpi[node]) owners[node] = owners[callTree.parent[node]];
  for (let node = callTree.length - 1; node > ROOT; node--) communicates[callTree.parent[node]] |= communicates[node];

  const hub = hubOf(await run.get(COMMUNICATION));
  let [ofHub, ofWorker]: (Repertoire | undefined)[] = [];
  const roles: { model: Repertoire; ranks: number[] }[] = [];
  for (const [location, { rank }] of locations.entries()) {
    if (locations[location - 1]?.rank === rank) continue;
    const own = new Repertoire();
    for (let row = first[location]; row < first[location + 1] && seconds; row++) {
      const node = id[row];
      const region = callTree.region[owners[node]];
      const spent = isEdge[node] ? 0 : seconds.exclusive[row];
      own.seconds.set(region, (own.seconds.get(region) ?? 0) + spent);
      if (isMpi[node]) own.calls.add(callTree.region[node]);
      else own.work.set(region, (own.work.get(region) ?? 0) + spent);
      own.sends ||= isSend[node] === 1;
      own.callPaths.set(node, seconds.inclusive[row]);
    }
    if (rank === hub) ofHub = own;
    else ofWorker ??= own;
    const role = roles.find(({ model }) => !differ(model, own));
    if (role) role.ranks.push(rank);
    else if (roles.push({ model: own, ranks: [rank] }) > MAX_ROLES) return [];
  }
  // A master and its workers may share one function, which leaves nothing to name them after.
  const isFarm = ofHub && ofWorker && ofWorker.ownShare(ofWorker.work, ofHub) >= MIN_OWN_WORK;
  const workers = roles.flatMap(({ ranks }) => ranks).filter((rank) => rank !== hub);
  const farm =
    isFarm && hub !== undefined
      ? [
          { name: "the master", ranks: [hub] },
          { name: "the pool of workers", ranks: workers },
        ]
      : [];
  if (roles.length < 2) return farm;

  const marks = roles.map(({ model }) => {
    const others = roles.map((role) => role.model).filter((other) => other !== model);
    const callsApart = others.every((other) => model.sends && other.sends && !callAlike(model, other));
    const isOwn = (node: number): boolean =>
      (communicates[node] === 1 || callsApart) &&
      owners[node] === node &&
      others.every((other) => !other.seconds.has(callTree.region[node]));
    return [...model.callPaths].filter(([node]) => isOwn(node)).sort((a, b) => b[1] - a[1] || a[0] - b[0])[0]?.[0];
  });
  if (marks.some((mark) => mark === undefined)) return farm;
  return roles.map(({ ranks }, role) => ({ name: functionAt(run, marks[role]), ranks }));
}
