import { CallTree, callPathNamer, type Region, RegionTable, ROOT, type Run } from "@rankscope/core";
import { comparableName, OUTSIDE } from "@rankscope/core/internal";

function namesIn(runs: readonly Run[]): Set<string> {
  return new Set(runs.flatMap((run) => run.definitions.regions.map(({ name }) => name)));
}

/** One set of regions and one call tree for all the runs that are compared. */
export class Pairing {
  readonly callTree = new CallTree();
  private readonly table = new RegionTable();
  private readonly renamed = new Map<string, string>();

  /**
   * Regions are paired by name, and the rest by what is left of it without a signature, case or underscore. In call
   * paths, the regions in `folded` count for their callers.
   */
  constructor(
    before: readonly Run[],
    after: readonly Run[],
    private readonly folded: ReadonlySet<string> = new Set(),
  ) {
    const [earlier, later] = [namesIn(before), namesIn(after)];
    const lonely = (names: Set<string>, others: Set<string>): [string, string][] =>
      [...names].filter((name) => !others.has(name)).map((name) => [comparableName(name), name]);
    const [onlyEarlier, onlyLater] = [lonely(earlier, later), lonely(later, earlier)];
    const [earlierKeys, laterNames] = [new Set(onlyEarlier.map(([key]) => key)), new Map(onlyLater)];
    for (const [key, name] of [...onlyEarlier, ...onlyLater]) {
      if (earlierKeys.has(key)) this.renamed.set(name, laterNames.get(key) ?? name);
    }
  }

  get regions(): readonly Region[] {
    return this.table.regions;
  }

  nameAt(callPath: number): string {
    return this.regions[this.callTree.region[callPath]]?.name ?? OUTSIDE;
  }

  /** Call it once every run's call paths are in. */
  namer(): (callPath: number) => string[] {
    // Naming reads nothing of a run but its call tree and regions.
    return callPathNamer({ callTree: this.callTree, definitions: { regions: this.regions } } as Run);
  }

  /** The shared id of each of a run's regions. */
  regionsOf(run: Run): Int32Array {
    return Int32Array.from(run.definitions.regions, (region) =>
      this.table.add({ ...region, name: this.renamed.get(region.name) ?? region.name }),
    );
  }

  /** The shared id of each of a run's call paths. Its call tree must be complete. */
  callPathsOf(run: Run): Int32Array {
    const regions = this.regionsOf(run);
    const { parent, region, length } = run.callTree;
    const ids = new Int32Array(length);
    for (let node = ROOT + 1; node < length; node++) {
      const [caller, id] = [ids[parent[node]], regions[region[node]]];
      ids[node] = this.folded.has(this.regions[id].name) ? caller : this.callTree.child(caller, id);
    }
    return ids;
  }
}
