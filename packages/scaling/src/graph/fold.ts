import { max } from "d3-array";
import { components } from "./components.js";
import { iterationCuts, occurrences, Slices } from "./slices.js";

/** One place in the program at which a call site is used. */
export interface Task {
  readonly id: number;
  readonly site: number;
}

export interface Loop {
  readonly body: readonly Step[];
  /** Both are summed over ranks. */
  readonly entries: number;
  readonly iterations: number;
}

export type Step = Task | Loop;

/** The calls of all ranks, one after the other. */
export interface Calls {
  /** The call site of each call. */
  readonly sites: Int32Array;
  /** Differs between calls that send in different directions. */
  readonly directions: Int32Array;
  /** How often, over all ranks, the innermost function that holds all of these call sites was called. */
  callsAround(sites: readonly number[]): number;
}

/** Past these, calls are listed by site without their order, so that time stays linear in their number. */
const MAX_DEPTH = 16;
const MAX_TASKS = 5000;
const MAX_PHASES = 8;
const MIN_PHASE_LENGTH = 3;
/** An anchor that leaves this share of the calls in one piece marks a sequence, not a loop. */
const LOPSIDED = 2 / 3;

interface Census {
  /** Over all ranks, calls in a row being one. */
  occurrences: number;
  passes: number;
  lastSlice: number;
}

/**
 * Finds the loops of a program from the top down. Passes of all ranks and iterations are folded together, so ones that
 * differ a little still share their tasks.
 */
export class Folder {
  readonly tasks: Task[] = [];
  /** The task of each call. */
  readonly taskOf: Int32Array;

  constructor(private readonly calls: Calls) {
    this.taskOf = new Int32Array(calls.sites.length);
  }

  /** Call sites that can follow each other both ways belong to one loop; the rest form a sequence. */
  fold(slices: Slices, depth = 0): Step[] {
    const { sites } = this.calls;
    const successors = new Map<number, Set<number>>();
    for (let slice = 0; slice < slices.length; slice++) {
      let before: Set<number> | undefined;
      for (let at = slices.start[slice]; at < slices.end[slice]; at++) {
        before?.add(sites[at]);
        before = successors.get(sites[at]);
        if (!before) {
          before = new Set();
          successors.set(sites[at], before);
        }
      }
    }
    const groups = components(successors);
    return this.split(slices, groups).flatMap((section, index) => {
      const group = groups[index];
      if (group.length === 1) return [this.repeat(section)];
      if (depth < MAX_DEPTH && this.tasks.length < MAX_TASKS) return this.cycle(section, group, depth + 1);
      const alone = group.map((site) => [site]);
      return this.split(section, alone).map((own) => this.task(own));
    });
  }

  private split(slices: Slices, groups: readonly (readonly number[])[]): Slices[] {
    if (groups.length === 1) return [slices];
    const { sites } = this.calls;
    const sections = groups.map(() => new Slices());
    const sectionOf = new Map(groups.flatMap((group, index) => group.map((site) => [site, sections[index]])));
    for (let slice = 0; slice < slices.length; slice++) {
      const end = slices.end[slice];
      for (let at = slices.start[slice]; at < end; ) {
        const [start, section] = [at, sectionOf.get(sites[at])];
        do at++;
        while (at < end && sectionOf.get(sites[at]) === section);
        section?.add(start, at, slices.ranks[slice]);
      }
    }
    return sections;
  }

  private task(slices: Slices): Task {
    const task = { id: this.tasks.length, site: this.calls.sites[slices.start[0]] };
    this.tasks.push(task);
    for (let slice = 0; slice < slices.length; slice++) {
      for (let at = slices.start[slice]; at < slices.end[slice]; at++) this.taskOf[at] = task.id;
    }
    return task;
  }

  private repeat(slices: Slices): Step {
    const task = this.task(slices);
    const iterations = slices.ranks.reduce((sum, ranks, at) => sum + ranks * (slices.end[at] - slices.start[at]), 0);
    return iterations > slices.passes ? { body: [task], entries: slices.passes, iterations } : task;
  }

  private cycle(slices: Slices, group: readonly number[], depth: number): Step[] {
    const { sites } = this.calls;
    const [anchor, census] = this.anchorOf(slices, group);
    const sequence = this.asSequence(slices, anchor, census.occurrences < 1.5 * census.passes);
    if (sequence) return sequence.flatMap((part) => this.fold(part, depth));
    const [before, after] = [new Slices(), new Slices()];
    const cuts = slices.start.map((start, slice) => {
      const own = iterationCuts(sites, anchor, start, slices.end[slice]);
      before.add(start, own[0], slices.ranks[slice]);
      after.add(own[own.length - 1], slices.end[slice], slices.ranks[slice]);
      return own;
    });
    const phases = this.phaseCount(cuts);
    const opening = this.fold(before, depth);
    const loops = Array.from({ length: phases }, (_, phase): Loop => {
      const body = new Slices();
      for (const [slice, own] of cuts.entries()) {
        const length = (own.length - 1) / phases;
        for (let k = phase * length; k < (phase + 1) * length; k++) body.add(own[k], own[k + 1], slices.ranks[slice]);
      }
      return { body: this.fold(body, depth), entries: slices.passes, iterations: body.passes };
    });
    return [...opening, ...loops, ...this.fold(after, depth)];
  }

  /** The call site that marks the outermost iteration: the rarest of those that most passes have. */
  private anchorOf(slices: Slices, group: readonly number[]): [number, Census] {
    const { sites } = this.calls;
    const counts = new Map<number, Census>();
    for (let slice = 0; slice < slices.length; slice++) {
      for (let at = slices.start[slice]; at < slices.end[slice]; at++) {
        if (at > slices.start[slice] && sites[at] === sites[at - 1]) continue;
        let census = counts.get(sites[at]);
        if (!census) {
          census = { occurrences: 0, passes: 0, lastSlice: -1 };
          counts.set(sites[at], census);
        }
        census.occurrences += slices.ranks[slice];
        if (census.lastSlice !== slice) census.passes += slices.ranks[slice];
        census.lastSlice = slice;
      }
    }
    const widest = max(counts.values(), ({ passes }) => passes) ?? 0;
    const common = [...counts].filter(([, { passes }]) => 2 * passes > widest);
    // If a function is called once for each iteration, what it does only now and then is a branch and no outer loop.
    const around = this.calls.callsAround(group);
    const marker = around > slices.passes && common.find(([, census]) => census.occurrences === around);
    const rate = ([, census]: [number, Census]): number => census.occurrences / census.passes;
    return marker || common.reduce((a, b) => (rate(b) < rate(a) ? b : a));
  }

  /** Three parts, around an anchor that does not repeat or around the one piece between anchors that has most calls. */
  private asSequence(slices: Slices, anchor: number, isSingle: boolean): Slices[] | null {
    const parts = [new Slices(), new Slices(), new Slices()];
    let [middle, all] = [0, 0];
    for (let slice = 0; slice < slices.length; slice++) {
      const [start, end, ranks] = [slices.start[slice], slices.end[slice], slices.ranks[slice]];
      const { starts, ends } = occurrences(this.calls.sites, anchor, start, end);
      let [from, to] = isSingle ? [starts[0] ?? end, ends[0] ?? end] : [start, starts[0] ?? end];
      for (let k = 0; !isSingle && k < ends.length; k++) {
        if ((starts[k + 1] ?? end) - ends[k] > to - from) [from, to] = [ends[k], starts[k + 1] ?? end];
      }
      parts[0].add(start, from, ranks);
      parts[1].add(from, to, ranks);
      parts[2].add(to, end, ranks);
      middle += ranks * (to - from);
      all += ranks * (end - start);
    }
    return isSingle || middle > LOPSIDED * all ? parts : null;
  }

  /** A loop whose messages change direction at even intervals, as sweeps from four corners do, is several loops. */
  private phaseCount(cuts: readonly (readonly number[])[]): number {
    const { directions } = this.calls;
    const length = cuts[0].length - 1;
    const turns = new Set<number>();
    for (const own of cuts) {
      if (own.length - 1 !== length) return 1;
      for (let k = 0, before = 0; k < length; k++) {
        let direction = 0;
        for (let at = own[k]; at < own[k + 1]; at++) direction = (direction + directions[at]) | 0;
        if (k > 0 && direction !== before && turns.add(k).size >= MAX_PHASES) return 1;
        before = direction;
      }
    }
    const each = length / (turns.size + 1);
    return Number.isInteger(each) && each >= MIN_PHASE_LENGTH && [...turns].every((k) => k % each === 0)
      ? turns.size + 1
      : 1;
  }
}
