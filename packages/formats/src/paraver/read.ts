import {
  CallKind,
  formatSeconds,
  type Host,
  InputError,
  type Location,
  plural,
  type RunData,
  type SystemTree,
  type Warning,
} from "@rankscope/core";
import { callKindOf, formatList, sum } from "@rankscope/core/internal";
import { spoolTable } from "../interleaved/spool.js";
import { callsOf } from "./calls.js";
import { Collectives } from "./collectives.js";
import { type ParaverTrace, paraverDecoder } from "./decoder.js";
import type { Header } from "./header.js";
import { type Labels, readLabels } from "./labels.js";
import { readLines } from "./lines.js";
import { Records, type Thread } from "./records.js";
import { Vocabulary } from "./vocabulary.js";

/** Reads all records, and says how the file is cut short if it is. */
async function readRecords(path: string, host: Host, records: Records): Promise<string | undefined> {
  const { damage, lastLine } = await readLines(host.files, path, records);
  // States cover the whole run, so they tell whether its end is missing.
  const isComplete = (): boolean => records.states.size === 0 || records.latest >= (records.header?.duration ?? 0);
  const { malformed } = records;
  lastLine?.();
  const isLastLineCut = records.malformed > malformed;
  records.malformed = malformed;
  return damage ?? (isLastLineCut || !isComplete() ? "the file is cut short" : undefined);
}

function systemTree({ tasks }: Header, labels: Labels): SystemTree {
  const used = [...new Set(tasks.map(({ node }) => node))].filter((node) => node >= 0).sort((a, b) => a - b);
  const places = new Map(used.map((node, place) => [node, place]));
  return {
    nodes: used.map((node) => labels.nodes[node] ?? `node ${node + 1}`),
    nodeOfRank: Int32Array.from(tasks, ({ node }) => places.get(node) ?? -1),
  };
}

function locationOf(thread: Thread, records: Records, labels: Labels): Location {
  const index = thread.place - records.firstThread[thread.rank];
  const name = labels.threads[thread.place] ?? `thread ${index + 1}`;
  const isDevice = index > 0 && /^(CUDA|GPU|HIP|OpenCL)/i.test(name);
  const isMetric = !thread.isActive && thread.records > 0;
  return { name, kind: isDevice ? "device" : isMetric ? "metric" : "thread", rank: thread.rank };
}

function unknownTypes({ unknown }: Records, labels: Labels): string {
  const named = [...unknown]
    .sort((a, b) => b[1] - a[1])
    .slice(0, 3)
    .map(([type]) => (labels.types.has(type) ? `${type} (${labels.types.get(type)?.name})` : `${type}`));
  const more = unknown.size > named.length ? [`${unknown.size - named.length} more`] : [];
  return `the ${unknown.size > 1 ? "types" : "type"} ${formatList([...named, ...more])}`;
}

function warningsOf(path: string, records: Records, labels: Labels, trace: ParaverTrace, damage?: string): Warning[] {
  const { duration, ticksPerSecond } = records.header as Header;
  const { regions } = trace.vocabulary.table;
  const [reached, whole] = [records.latest, duration].map((ticks) => formatSeconds(ticks / ticksPerSecond));
  const candidates: (Warning | false)[] = [
    damage !== undefined && {
      code: "incomplete-events",
      message: `${path}: ${damage}; its records reach ${reached} of ${whole}. Those are analysed, so all totals are lower bounds.`,
      repair: true,
      blind: true,
    },
    records.malformed > 0 && {
      code: "malformed-records",
      message:
        `${path}: skipped ${plural(records.malformed, "line")} that no Paraver record fits, or that the header has no ` +
        "thread for. Calls and messages are lower bounds, and the times around those lines are uncertain.",
      repair: true,
    },
    records.unknown.size > 0 && {
      code: "unknown-records",
      message: `${path}: skipped ${plural(sum(records.unknown.values()), "event")} of ${unknownTypes(records, labels)}, which rankscope does not know. Their time counts for the state or region around them.`,
      blind: true,
    },
    !labels.hasPcf && {
      code: "missing-labels",
      message: `${path}: no .pcf file lies beside it, so counters and all but the common MPI functions go by their numbers.`,
    },
    records.hasBursts && {
      code: "burst-mode",
      message:
        "Extrae recorded in burst mode, which leaves out MPI calls and messages, so waiting cannot be known there.",
      blind: true,
    },
    trace.collectives.unknown > 0 && {
      code: "unknown-communicators",
      message:
        `${plural(trace.collectives.unknown, "collective call")} name no communicator that the trace defines. ` +
        "They are not matched, so waiting in collectives is a lower bound.",
      blind: true,
    },
    regions.some((region) => /^MPI_I[brs]?send$/.test(region.name) || callKindOf(region) === CallKind.Icollective) && {
      code: "unknown-completions",
      message:
        "A Paraver trace does not say which call completes a non-blocking send or collective, so waiting for " +
        "those in MPI_Wait and its like cannot be known.",
      blind: true,
    },
  ];
  return candidates.filter((warning) => warning !== false);
}

/** Streams a trace once into blocks for each thread, which are decoded when something asks for events. */
export async function readParaver(path: string, host: Host): Promise<RunData> {
  const labels = await readLabels(host.files, path);
  const records = new Records(path, labels, spoolTable(host.store));
  const damage = await readRecords(path, host, records);
  const { header } = records;
  if (!header) throw new InputError(`${path}: ${damage ?? "it has no #Paraver header"}. Copy the file again.`);
  for (const rank of header.tasks.keys()) records.threadOf(rank, 0);
  const threads = [...records.threads.values()].sort((a, b) => a.place - b.place);

  const vocabulary = new Vocabulary(path, records, labels, damage !== undefined);
  const { regions } = vocabulary.table;
  const collectives = new Collectives(header, records.communicators, regions);
  const end = !damage && records.latest < header.duration ? header.duration : 0;
  for (const thread of threads) {
    const calls = callsOf(thread, vocabulary, end);
    collectives.survey(thread.rank, calls);
    for (const call of vocabulary.namesStretches ? calls : [])
      vocabulary.stretch(call.caller, call.callersCaller, call.callerLine);
  }
  const callKinds = Uint8Array.from(regions, callKindOf);
  collectives.settle(!callKinds.includes(CallKind.Init));

  const shared: ParaverTrace = { vocabulary, collectives, callKinds, startsAtZero: records.earliest > 0, end };
  const executable = header.tasks.map(({ application }) => `application ${application + 1}`);
  return {
    definitions: {
      ranks: header.tasks.length,
      locations: threads.map((thread) => locationOf(thread, records, labels)),
      regions,
      communicators: collectives.communicators,
      counters: vocabulary.counters,
      system: systemTree(header, labels),
      ...(header.firstRank.length > 2 && { rankProperties: { executable } }),
    },
    trace: {
      ticksPerSecond: header.ticksPerSecond,
      decoder: paraverDecoder,
      shared,
      parts: threads,
      bytes: new Float64Array(threads.length),
    },
    metadata: { date: header.date },
    warnings: warningsOf(path, records, labels, shared, damage),
  };
}
