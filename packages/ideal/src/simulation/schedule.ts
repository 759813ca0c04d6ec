import type { Algorithm, Collective } from "../network/model.js";

/**
 * A collective as messages. Members count from the root. Member m takes the steps from `first[m]` up to
 * `first[m + 1]` in turn; in each it may send one message and receive one, and it goes on when both are done.
 */
export interface Schedule {
  readonly first: Int32Array;
  /** The member that a step sends to, or -1; and that member's step which receives it. */
  readonly target: Int32Array;
  readonly targetStep: Int32Array;
  /** The message's size, in units of one member's bytes. */
  readonly share: Float64Array;
  readonly receives: Uint8Array;
}

interface Step {
  readonly round: number;
  to?: { readonly member: number; readonly step: number; readonly share: number };
  receives?: boolean;
}

/** Collects messages round by round. */
class Rounds {
  private readonly steps: Step[][];
  private round = 0;

  constructor(readonly size: number) {
    this.steps = Array.from({ length: size }, () => []);
  }

  /** One round, in which each member sends to the member that `targetOf` gives, if there is such a member. */
  add(targetOf: (member: number) => number, shareOf: number | ((member: number, target: number) => number)): void {
    for (let member = 0; member < this.size; member++) {
      const target = targetOf(member);
      if (target < 0 || target >= this.size) continue;
      this.send(member, target, typeof shareOf === "number" ? shareOf : shareOf(member, target));
    }
    this.round++;
  }

  /** A round of one message. */
  addOne(member: number, target: number, share: number): void {
    this.send(member, target, share);
    this.round++;
  }

  finish(): Schedule {
    const first = new Int32Array(this.size + 1);
    for (const [member, steps] of this.steps.entries()) first[member + 1] = first[member] + steps.length;
    const steps = this.steps.flat();
    return {
      first,
      target: Int32Array.from(steps, ({ to }) => to?.member ?? -1),
      targetStep: Int32Array.from(steps, ({ to }) => (to ? first[to.member] + to.step : -1)),
      share: Float64Array.from(steps, ({ to }) => to?.share ?? 0),
      receives: Uint8Array.from(steps, ({ receives }) => Number(receives === true)),
    };
  }

  private send(member: number, target: number, share: number): void {
    this.stepOf(target).receives = true;
    this.stepOf(member).to = { member: target, step: this.steps[target].length - 1, share };
  }

  private stepOf(member: number): Step {
    const steps = this.steps[member];
    if (steps.at(-1)?.round !== this.round) steps.push({ round: this.round });
    return steps[steps.length - 1];
  }
}

/** 1, 2, 4 and so on, below `size`. */
function distances(size: number): number[] {
  return Array.from({ length: Math.ceil(Math.log2(size)) }, (_, power) => 2 ** power);
}

const isPowerOfTwo = (size: number): boolean => (size & (size - 1)) === 0;

/** A binomial tree from member 0. With `block`, a message holds one for each member below its receiver. */
function treeDown(rounds: Rounds, block?: number): void {
  for (const distance of distances(rounds.size).reverse()) {
    rounds.add(
      (member) => (member % (2 * distance) === 0 ? member + distance : -1),
      block === undefined ? 1 : (_, target) => block * Math.min(distance, rounds.size - target),
    );
  }
}

function treeUp(rounds: Rounds, block?: number): void {
  for (const distance of distances(rounds.size)) {
    rounds.add(
      (member) => (member % (2 * distance) === distance ? member - distance : -1),
      block === undefined ? 1 : (member) => block * Math.min(distance, rounds.size - member),
    );
  }
}

function ring(rounds: Rounds, turns: number, share: number): void {
  for (let turn = 0; turn < turns * (rounds.size - 1); turn++)
    rounds.add((member) => (member + 1) % rounds.size, share);
}

function shifts(rounds: Rounds, shareAt: (distance: number) => number): void {
  for (const distance of distances(rounds.size)) {
    rounds.add((member) => (member + distance) % rounds.size, shareAt(distance));
  }
}

/** Exchanges among a power of two of the members. The others hand in their data first, and get the result at the end. */
function butterfly(
  rounds: Rounds,
  exchanges: (core: number) => [number, number][],
  handIn: number,
  handOut: number,
): void {
  const core = 2 ** Math.floor(Math.log2(rounds.size));
  const paired = 2 * (rounds.size - core);
  const memberOf = (index: number): number => (2 * index < paired ? 2 * index : index + paired / 2);
  const indexOf = (member: number): number => (member < paired ? member / 2 : member - paired / 2);
  const isExtra = (member: number): boolean => member < paired && member % 2 === 1;
  rounds.add((member) => (isExtra(member) ? member - 1 : -1), handIn);
  for (const [distance, share] of exchanges(core)) {
    rounds.add((member) => (isExtra(member) ? -1 : memberOf(indexOf(member) ^ distance)), share);
  }
  if (handOut > 0) rounds.add((member) => (isExtra(member + 1) ? member + 1 : -1), handOut);
}

function allgather(rounds: Rounds, block: number, byDoubling: boolean): void {
  const { size } = rounds;
  if (!byDoubling || !isPowerOfTwo(size)) shifts(rounds, (distance) => block * Math.min(distance, size - distance));
  else for (const distance of distances(size)) rounds.add((member) => member ^ distance, block * distance);
}

function linear(rounds: Rounds, collective: Collective): void {
  for (let member = 1; member < rounds.size; member++) {
    if (collective === "scan") rounds.addOne(member - 1, member, 1);
    else if (collective === "bcast" || collective === "scatter") rounds.addOne(0, member, 1);
    else rounds.addOne(member, 0, 1);
  }
}

const halving = (core: number): [number, number][] => distances(core).map((distance) => [distance, 0.5 / distance]);

function addRounds(rounds: Rounds, collective: Collective, algorithm: Algorithm): void {
  const { size } = rounds;
  const block = collective === "gather" || collective === "scatter" ? 1 : undefined;
  if (algorithm === "linear") linear(rounds, collective);
  else if (algorithm === "dissemination") shifts(rounds, () => 0);
  else if (algorithm === "binomial") {
    if (collective !== "bcast" && collective !== "scatter") treeUp(rounds, block);
    if (collective !== "reduce" && collective !== "gather") treeDown(rounds, block);
  } else if (algorithm === "ring") {
    ring(rounds, collective === "allreduce" ? 2 : 1, collective === "allreduce" ? 1 / size : 1);
  } else if (algorithm === "scatter-allgather") {
    treeDown(rounds, 1 / size);
    allgather(rounds, 1 / size, true);
  } else if (algorithm === "pairwise") {
    for (let turn = 1; turn < size; turn++) {
      rounds.add((member) => (isPowerOfTwo(size) ? member ^ turn : (member + turn) % size), 1);
    }
  } else if (collective === "allgather") allgather(rounds, 1, algorithm !== "bruck");
  else if (algorithm === "bruck") shifts(rounds, () => size / 2);
  else if (algorithm === "recursive-halving") {
    const halves = (core: number): [number, number][] =>
      distances(core)
        .reverse()
        .map((distance) => [distance, (distance * size) / core]);
    butterfly(rounds, halves, size, 1);
  } else if (algorithm === "rabenseifner" && collective === "reduce") {
    butterfly(rounds, halving, 1, 0);
    treeUp(rounds, 1 / size);
  } else if (algorithm === "rabenseifner") {
    butterfly(rounds, (core) => [...halving(core), ...halving(core).reverse()], 1, 1);
  } else if (collective === "scan")
    for (const distance of distances(size)) rounds.add((member) => member + distance, 1);
  else butterfly(rounds, (core) => distances(core).map((distance) => [distance, 1]), 1, 1);
}

/** Past this many members, an algorithm whose messages grow with their square is taken in closed form. */
const MAX_QUADRATIC_SIZE = 128;

/** Undefined if it would be too large. */
export function scheduleOf(collective: Collective, algorithm: Algorithm, size: number): Schedule | undefined {
  if ((algorithm === "ring" || algorithm === "pairwise") && size > MAX_QUADRATIC_SIZE) return undefined;
  const rounds = new Rounds(size);
  addRounds(rounds, collective, algorithm);
  return rounds.finish();
}
