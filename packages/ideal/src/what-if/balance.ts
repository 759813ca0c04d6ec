import { COMMUNICATION, type Communication, type Run } from "@rankscope/core";
import { communicatorSize, firstLocations, programsOf } from "@rankscope/core/internal";
import type { Gaps } from "./changes.js";
import { writeGaps } from "./gaps.js";

/** Locations that share work, with what it takes to tell each one its part. */
type Team = (location: number, add: (call: number, ticks: number) => void) => void;

/**
 * Work is shared among the ranks of one program, and among worker threads only if some of them have any.
 * A stream shares it with the streams that have the same place among their ranks' working ones.
 */
async function teamsOf(run: Run, work: Gaps, among?: readonly number[]): Promise<number[][]> {
  const { locations } = run.definitions;
  const firstLocation = firstLocations(run.definitions);
  const { calls } = await run.get(COMMUNICATION);
  const programs: string[] = [];
  for (const { name, ranks } of among ? [{ name: "", ranks: among }] : await programsOf(run))
    for (const rank of ranks) programs[rank] = name;
  const teams = new Map<string, number[]>();
  let streams = 0;
  for (const [location, { rank, kind }] of locations.entries()) {
    const hasWork = work.end[location] > work.first[location];
    const isMain = location === firstLocation[rank] && calls.end[location] > calls.first[location];
    if (location === firstLocation[rank]) streams = 0;
    if (kind === "metric" || !(isMain || hasWork) || programs[rank] === undefined) continue;
    const team = `${kind === "device" ? ++streams : 0} ${programs[rank]}`;
    teams.get(team)?.push(location) ?? teams.set(team, [location]);
  }
  return [...teams.values()];
}

/** Where all do the work equally often, its k-th piece on each location belongs to step k. */
function byOccurrence(work: Gaps, team: readonly number[]): Team {
  const means = new Float64Array(work.end[team[0]] - work.first[team[0]]);
  for (const location of team) {
    const first = work.first[location];
    for (let step = 0; step < means.length; step++) means[step] += work.ticks.get(first + step) / team.length;
  }
  return (location, add) => {
    const first = work.first[location];
    for (let step = 0; step < means.length; step++) {
      add(work.call.get(first + step), means[step] - work.ticks.get(first + step));
    }
  };
}

/** Calls `close` with the call after each step of a location. */
type Cuts = (location: number, close: (endCall: number) => void) => void;

/** A step lasts from one collective of the whole team to the next or, if all send equally often and more often, from one send. */
function cutsOf(run: Run, { sends, collectives, rankOf }: Communication, team: readonly number[]): Cuts {
  const ranks = new Set(team.map((location) => rankOf[location])).size;
  const spansTeam = run.definitions.communicators.map(
    (communicator) => ranks === team.length && communicatorSize(communicator) >= ranks,
  );
  const atCollectives: Cuts = (location, close) => {
    for (let at = collectives.first[location]; at < collectives.end[location]; at++) {
      if (spansTeam[collectives.communicator.get(at)]) close(collectives.call.get(at) + 1);
    }
  };
  let count = 0;
  atCollectives(team[0], () => count++);
  const sendsOf = (location: number): number => sends.end[location] - sends.first[location];
  if (count >= sendsOf(team[0]) || team.some((location) => sendsOf(location) !== sendsOf(team[0])))
    return atCollectives;
  return (location, close) => {
    for (let row = sends.first[location]; row < sends.end[location]; row++) close(sends.call.get(row) + 1);
  };
}

/** Where they do it unequally often, each gets the mean of a whole step. */
function byStep({ calls }: Communication, work: Gaps, team: readonly number[], cuts: Cuts): Team {
  /** Visits each step of a location with its calls and its rows of `work`. */
  const eachStep = (
    location: number,
    visit: (step: number, firstCall: number, endCall: number, firstRow: number, endRow: number) => void,
  ): void => {
    let [step, call, row] = [0, calls.first[location], work.first[location]];
    const close = (endCall: number): void => {
      const firstRow = row;
      while (row < work.end[location] && work.call.get(row) < endCall) row++;
      visit(step++, call, endCall, firstRow, row);
      call = endCall;
    };
    cuts(location, close);
    close(calls.end[location]);
  };
  const sum = (firstRow: number, endRow: number): number => {
    let ticks = 0;
    for (let row = firstRow; row < endRow; row++) ticks += work.ticks.get(row);
    return ticks;
  };

  /** By step: the mean, and the longest piece with the call path of the call after it and how many pieces it is of. */
  const steps: { mean: number; longest: number; callPath: number; pieces: number }[] = [];
  for (const location of team) {
    eachStep(location, (step, _, __, firstRow, endRow) => {
      steps[step] ??= { mean: 0, longest: 0, callPath: -1, pieces: 1 };
      const totals = steps[step];
      totals.mean += sum(firstRow, endRow) / team.length;
      for (let row = firstRow; row < endRow; row++) {
        if (work.ticks.get(row) <= totals.longest) continue;
        totals.longest = work.ticks.get(row);
        totals.callPath = calls.callPath.get(work.call.get(row));
        totals.pieces = endRow - firstRow;
      }
    });
  }

  /** A location that had none of the work gets it at the calls before which others did it. */
  const placesFor = (step: number, firstCall: number, endCall: number): number[] => {
    const { callPath, pieces } = steps[step];
    const alike: number[] = [];
    for (let call = firstCall; call < endCall; call++) if (calls.callPath.get(call) === callPath) alike.push(call);
    if (alike.length === 0) return [Math.max(firstCall, endCall - 1)];
    const count = Math.min(pieces, alike.length);
    return Array.from({ length: count }, (_, index) => alike[Math.floor((index * alike.length) / count)]);
  };

  return (location, add) =>
    eachStep(location, (step, firstCall, endCall, firstRow, endRow) => {
      const { mean } = steps[step];
      const factor = mean / sum(firstRow, endRow) - 1;
      for (let row = firstRow; row < endRow; row++) add(work.call.get(row), factor * work.ticks.get(row));
      if (endRow > firstRow || mean === 0) return;
      const places = placesFor(step, firstCall, endCall);
      for (const call of places) add(call, mean / places.length);
    });
}

/** The changes that give every rank, or those `among`, the mean of `work`, at each step. */
export async function balanceGaps(run: Run, work: Gaps, among?: readonly number[]): Promise<Gaps> {
  const communication = await run.get(COMMUNICATION);
  const piecesOf = (location: number): number => work.end[location] - work.first[location];
  const teamOf: (Team | undefined)[] = [];
  for (const team of await teamsOf(run, work, among)) {
    const isAlike = team.every((location) => piecesOf(location) === piecesOf(team[0]));
    const share = isAlike
      ? byOccurrence(work, team)
      : byStep(communication, work, team, cutsOf(run, communication, team));
    for (const location of team) teamOf[location] = share;
  }
  return writeGaps(run, (location, add) => teamOf[location]?.(location, add));
}
