// What each dataframe holds. docs/dataframes.md describes the columns.
import {
  CANCELLED,
  COMMUNICATION,
  callPathNamer,
  formatCallPath,
  InputError,
  PATTERNS,
  PROFILE,
  ROOT,
  type Run,
  SCOPE,
  STEPS,
  WAIT_STATES,
} from "@rankscope/core";
import { firstWhere, isMpiCall, regionNameAt } from "@rankscope/core/internal";
import { providers } from "../providers.js";
import { classifyCallPaths, TIME_CLASSES } from "../time-classes.js";
import type { Field, Source } from "./source.js";

type Read = Field["value"];

const integer = (value: Read): Field => ({ type: "int32", value });
const float = (value: Read): Field => ({ type: "float64", value });
const known = (id: number): number => (id < 0 ? Number.NaN : id);

function callPathField(run: Run, value: Read): Field {
  const namesOf = callPathNamer(run);
  const labels = new Array<string>(run.callTree.length);
  return { type: (node) => (labels[node] ??= formatCallPath(namesOf(node))), value };
}

function placeFields(run: Run, callPath: Read): Source["fields"] {
  const { locations } = run.definitions;
  return {
    rank: integer((_, location) => locations[location].rank),
    location: integer((_, location) => location),
    callPath: callPathField(run, callPath),
    region: { type: (node) => regionNameAt(run, node), value: callPath },
  };
}

function checkIsTrace({ path, format, trace }: Run, what: string): void {
  if (trace) return;
  throw new InputError(`${path}: a table of ${what} needs a trace, and this ${format} file holds only totals.`);
}

/** The step, start and length of intervals that are cut at the edges of the selected time. */
async function intervalFields(run: Run, start: (row: number) => number, end: Read): Promise<Source["fields"]> {
  const [{ rankOf, start: origin }, { window }, steps] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SCOPE),
    run.get(STEPS),
  ]);
  const from: Read = window ? (row, location) => Math.max(start(row), window.from[rankOf[location]]) : start;
  const to: Read = window ? (row, location) => Math.min(end(row, location), window.to[rankOf[location]]) : end;
  let step = 0;
  return {
    step: integer((row, location) => {
      const times = steps?.boundaries[rankOf[location]];
      if (!times) return Number.NaN;
      const time = from(row, location);
      if (!(time >= times[step - 1] && time < times[step]))
        step = firstWhere(0, times.length, (at) => times[at] > time);
      return step > 0 && step < times.length ? step : Number.NaN;
    }),
    startSeconds: float((row, location) => (from(row, location) - origin) / run.ticksPerSecond),
    seconds: float((row, location) => (to(row, location) - from(row, location)) / run.ticksPerSecond),
  };
}

async function callPaths(run: Run): Promise<Source> {
  const { first, id, calls, seconds, counters } = (await run.get(PROFILE)).callPaths;
  const { timeClass } = classifyCallPaths(run);
  const fields = {
    ...placeFields(run, (row) => id[row]),
    class: { type: (index: number) => TIME_CLASSES[index].name, value: (row: number) => timeClass[id[row]] },
    calls: float((row) => calls[row]),
    inclusiveSeconds: float((row) => seconds?.inclusive[row] ?? Number.NaN),
    exclusiveSeconds: float((row) => seconds?.exclusive[row] ?? Number.NaN),
  };
  const ofCounters = counters
    .map(({ exclusive }, index) => [run.definitions.counters[index].name, float((row) => exclusive[row])] as const)
    .filter(([name]) => !Object.hasOwn(fields, name));
  return {
    first: first.subarray(0, -1),
    end: first.subarray(1),
    isSelected: () => true,
    fields: { ...fields, ...Object.fromEntries(ofCounters) },
  };
}

async function calls(run: Run): Promise<Source> {
  checkIsTrace(run, "calls");
  run.provide(providers);
  run.prefetch([STEPS, COMMUNICATION]);
  const [{ calls, rankOf }, scope] = await Promise.all([run.get(COMMUNICATION), run.get(SCOPE)]);
  const { callTree, definitions } = run;
  const interval = await intervalFields(
    run,
    (row) => calls.enter.get(row),
    (row) => calls.leave.get(row),
  );
  return {
    first: calls.first,
    end: calls.end,
    isSelected(row, location) {
      const [rank, node, enter] = [rankOf[location], calls.callPath.get(row), calls.enter.get(row)];
      // Where a filter took out an MPI region, its messages hang on an instant in the caller.
      if (
        !isMpiCall(calls.kind.get(row)) ||
        node === ROOT ||
        definitions.regions[callTree.region[node]].paradigm !== "mpi"
      )
        return false;
      return scope.holds(rank, node, enter) || scope.clip(rank, node, enter, calls.leave.get(row)) > 0;
    },
    fields: { ...placeFields(run, (row) => calls.callPath.get(row)), ...interval, call: integer((row) => row) },
  };
}

async function messages(run: Run): Promise<Source> {
  checkIsTrace(run, "messages");
  const [{ calls, sends, receives, rankOf, start }, scope] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SCOPE),
  ]);
  const { communicators } = run.definitions;
  const callPath = (row: number): number => calls.callPath.get(sends.call.get(row));
  const ofReceive =
    (value: (receive: number) => number): Read =>
    (row) => {
      const receive = sends.receive.get(row);
      return receive < 0 ? Number.NaN : value(receive);
    };
  return {
    first: sends.first,
    end: sends.end,
    isSelected: (row, location) =>
      sends.peer.get(row) !== CANCELLED &&
      (scope.isWhole || scope.holds(rankOf[location], callPath(row), sends.time.get(row))),
    fields: {
      sender: integer((_, location) => rankOf[location]),
      receiver: integer((row) => known(sends.peer.get(row))),
      communicator: {
        type: (index) => communicators[index].name,
        value: (row) => (communicators[sends.communicator.get(row)] ? sends.communicator.get(row) : Number.NaN),
      },
      tag: integer((row) => sends.tag.get(row)),
      bytes: { type: "int64", value: (row) => sends.bytes.get(row) },
      sentSeconds: float((row) => (sends.time.get(row) - start) / run.ticksPerSecond),
      receivedSeconds: float(ofReceive((receive) => (receives.time.get(receive) - start) / run.ticksPerSecond)),
      callPath: callPathField(run, callPath),
      sendCall: integer((row) => sends.call.get(row)),
      receiveCall: integer(ofReceive((receive) => known(receives.completeCall.get(receive)))),
    },
  };
}

async function waits(run: Run): Promise<Source> {
  checkIsTrace(run, "waits");
  if (!run.has(WAIT_STATES)) {
    throw new InputError(
      `${run.path}: a table of waits needs imbalancePlugin of @rankscope/imbalance. ` +
        "Open the run with { plugins: [imbalancePlugin] }.",
    );
  }
  run.provide(providers);
  run.prefetch([STEPS, WAIT_STATES]);
  const [waits, { calls, rankOf }, scope] = await Promise.all([
    run.get(WAIT_STATES),
    run.get(COMMUNICATION),
    run.get(SCOPE),
  ]);
  const callPath = (row: number): number => calls.callPath.get(waits.call.get(row));
  const start = (row: number): number => waits.start.get(row);
  const end = (row: number): number => start(row) + waits.ticks.get(row);
  const interval = await intervalFields(run, start, end);
  return {
    first: waits.first,
    end: waits.end,
    isSelected: (row, location) => scope.clip(rankOf[location], callPath(row), start(row), end(row)) > 0,
    fields: {
      ...placeFields(run, callPath),
      pattern: { type: (pattern) => PATTERNS[pattern], value: (row) => waits.pattern.get(row) },
      causeRank: integer((row) => rankOf[calls.locationOf(waits.cause.get(row))]),
      ...interval,
      call: integer((row) => waits.call.get(row)),
      causeCall: integer((row) => waits.cause.get(row)),
    },
  };
}

/** The selected rows of each dataframe, by the name of its Parquet file. */
export const SOURCES = { calls, messages, waits, callPaths };
export type DataframeName = keyof typeof SOURCES;
