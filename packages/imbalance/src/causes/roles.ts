import { PROFILE, ROOT, type Run } from "@rankscope/core";
import { functionAt, functionPaths, type Program } from "@rankscope/core/internal";

/** Two ranks have different roles if each spends this share of its time in functions that the other never enters. */
const MIN_OWN_SHARE = 0.5;
/** With more kinds of ranks than this, they are tasks that fell differently, and no roles. */
const MAX_ROLES = 6;

/** What one rank runs. Its time in MPI counts for the function that calls it. */
interface Repertoire {
  /** By region, with -1 for none. */
  readonly seconds: Map<number, number>;
  readonly total: number;
  /** Its call paths, with their inclusive seconds. */
  readonly callPaths: Map<number, number>;
}

function ownShare(one: Repertoire, other: Repertoire): number {
  let own = 0;
  for (const [region, seconds] of one.seconds) if (!other.seconds.has(region)) own += seconds;
  return own / one.total;
}

const differ = (a: Repertoire, b: Repertoire): boolean =>
  ownShare(a, b) >= MIN_OWN_SHARE && ownShare(b, a) >= MIN_OWN_SHARE;

/**
 * The ranks of one program by the part that they play, such as a master and its workers, or the particle and mesh ranks
 * of molecular dynamics. Each role is named after the outermost function that only it runs, and it must communicate from
 * there: ranks that only compute different things between the same MPI calls share out one job. Empty if all are alike.
 */
export async function rolesOf(run: Run): Promise<Program[]> {
  const { first, id, seconds } = (await run.get(PROFILE)).callPaths;
  const { callTree, definitions } = run;
  const { locations, regions } = definitions;
  const functions = functionPaths(run);
  const isMpi = callTree.under((region) => regions[region].paradigm === "mpi");
  const isEdge = callTree.under((region) => /^p?mpi_(init|finalize)/i.test(regions[region].name));
  const owners = functions.slice();
  const communicates = isMpi.slice();
  for (let node = ROOT + 1; node < callTree.length; node++)
    if (isMpi[node]) owners[node] = owners[callTree.parent[node]];
  for (let node = callTree.length - 1; node > ROOT; node--) communicates[callTree.parent[node]] |= communicates[node];

  const roles: { model: Repertoire; ranks: number[] }[] = [];
  for (const [location, { rank }] of locations.entries()) {
    if (locations[location - 1]?.rank === rank) continue;
    const own = { seconds: new Map<number, number>([[-1, 0]]), total: 0, callPaths: new Map<number, number>() };
    for (let row = first[location]; row < first[location + 1] && seconds; row++) {
      const region = callTree.region[owners[id[row]]];
      const spent = isEdge[id[row]] ? 0 : seconds.exclusive[row];
      own.seconds.set(region, (own.seconds.get(region) ?? 0) + spent);
      own.total += spent;
      own.callPaths.set(id[row], seconds.inclusive[row]);
    }
    const role = roles.find(({ model }) => !differ(model, own));
    if (role) role.ranks.push(rank);
    else if (roles.push({ model: own, ranks: [rank] }) > MAX_ROLES) return [];
  }
  if (roles.length < 2) return [];

  const marks = roles.map(({ model }) => {
    const isOwn = (node: number): boolean =>
      communicates[node] === 1 &&
      owners[node] === node &&
      roles.every((other) => other.model === model || !other.model.seconds.has(callTree.region[node]));
    return [...model.callPaths].filter(([node]) => isOwn(node)).sort((a, b) => b[1] - a[1] || a[0] - b[0])[0]?.[0];
  });
  if (marks.some((mark) => mark === undefined)) return [];
  return roles.map(({ ranks }, role) => ({ name: functionAt(run, marks[role]), ranks }));
}
