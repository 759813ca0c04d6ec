import {
  type Files,
  InputError,
  type Profile,
  ProfileBuilder,
  ROOT,
  type RunData,
  type Warning,
} from "@rankscope/core";
import { MESSAGE_TOTALS } from "@rankscope/core/internal";
import { type MessageRow, messageTotals, provide } from "../profiles/provided.js";
import { type Anchor, type Element, field, readAnchor } from "./anchor.js";
import { type CubeLocation, type Program, resolveProgram, resolveSystem } from "./definitions.js";
import { ANCHOR, type ReadMember, withMembers } from "./members.js";
import { isSummable, MetricValues } from "./metric-values.js";

/** Scalasca's post-processing splits the bytes by the kind of call. */
const SENT = ["bytes_sent", "bytes_sent_p2p", "bytes_sent_coll"];
const RECEIVED = ["bytes_received", "bytes_received_p2p", "bytes_received_coll"];
/** That post-processing also adds the time in which worker threads did not exist or slept. */
const IDLE = "omp_idle_threads";
const NO_COUNTER =
  /^(time|visits|hits|syncs|comms|bytes|(bytes|io|mpi|omp|task_migration|statistics|syncs|comms)_\w+|(DE)?ALLOCATION_SIZE)$/;

const nameOfMetric = (metric: Element): string => field(metric, "uniq_name");

function counterMetrics(metrics: readonly Element[]): Element[] {
  const hasTime = metrics.some((metric) => nameOfMetric(metric) === "time");
  // Beside the time, whatever else is in seconds is an analysis of it, such as Scalasca's wait states.
  const isCount = (metric: Element): boolean => !hasTime || field(metric, "uom") !== "sec";
  return metrics.filter((metric) => !metric.parent && !NO_COUNTER.test(nameOfMetric(metric)) && isCount(metric));
}

/** By name. A metric that is zero everywhere has no files, and is left out. */
async function loadMetrics(
  metrics: readonly Element[],
  { parents, locations }: Anchor,
  read: ReadMember,
  path: string,
): Promise<Map<string, MetricValues>> {
  const loaded = new Map<string, MetricValues>();
  for (const metric of metrics) {
    const id = Number(field(metric, "id"));
    const [index, data] = [await read(`${id}.index`), await read(`${id}.data`)];
    if (!index && !data) continue;
    if (!index || !data)
      throw new InputError(`${path}: half of the metric "${nameOfMetric(metric)}" is missing. Copy the file again.`);
    loaded.set(
      nameOfMetric(metric),
      new MetricValues(metric, index, data, { path, parents, locations: locations.length }),
    );
  }
  return loaded;
}

interface Cube {
  readonly program: Program;
  readonly parents: readonly number[];
  readonly measured: readonly (CubeLocation | undefined)[];
  readonly metrics: ReadonlyMap<string, MetricValues>;
}

/** The call nodes that any metric can give a value to. */
function nodesWithValues({ metrics, parents }: Cube): number[] {
  const nodes = new Set<number>();
  for (const values of metrics.values()) for (const node of values.nodes) nodes.add(node).add(parents[node]);
  nodes.delete(-1);
  return [...nodes];
}

/** Inclusive times less their children's leave this much by rounding alone. */
const ROUNDING_SECONDS = 1e-7;

function buildProfile(cube: Cube, counters: readonly string[], warnings: Warning[]): Profile {
  const { tree, callPaths, isDropped } = cube.program;
  const builder = new ProfileBuilder(tree, counters.length);
  const nodes = nodesWithValues(cube);
  const sources = ["visits", "time", ...counters].map((name) => cube.metrics.get(name));
  const [visits, ...quantities] = sources.map(() => new Float64Array(callPaths.length));
  const exclusive = new Float64Array(quantities.length);
  const hasVisits = cube.metrics.has("visits");
  let negativeSeconds = 0;
  for (const location of cube.measured) {
    if (location) {
      for (const [at, source] of sources.entries()) source?.addExclusive(location.column, quantities[at - 1] ?? visits);
      cube.metrics.get(IDLE)?.addExclusive(location.column, quantities[0], -1);
      builder.add(ROOT, 0, []);
      for (const node of nodes) {
        let hasValue = visits[node] > 0;
        for (let at = 0; at < quantities.length; at++) {
          exclusive[at] = quantities[at][node];
          quantities[at][node] = 0;
          hasValue ||= Math.abs(exclusive[at]) > ROUNDING_SECONDS;
        }
        negativeSeconds = Math.min(negativeSeconds, exclusive[0]);
        exclusive[0] = Math.max(0, exclusive[0]);
        // A worker thread has inclusive values, but no visits, for the call path that forked it.
        const calls = hasVisits ? Math.max(0, visits[node]) : Number.NaN;
        if (hasValue) builder.add(callPaths[node], isDropped[node] ? 0 : calls, exclusive);
        visits[node] = 0;
      }
    }
    builder.endLocation();
  }
  if (negativeSeconds < -1e-3) {
    const message = "Some call paths take less time than their callees. Their exclusive time counts as zero.";
    warnings.push({ code: "negative-times", message, repair: true });
  }
  return builder.finish(cube.metrics.has("time"));
}

function* messageRows(cube: Cube): Generator<MessageRow> {
  const { tree, regions, callPaths } = cube.program;
  const nodes = nodesWithValues(cube);
  const columns = [["visits"], SENT, RECEIVED].map((names) => ({ names, values: new Float64Array(callPaths.length) }));
  const [visits, ...directions] = columns.map(({ values }) => values);
  for (const { rank, column } of cube.measured.filter((location) => location !== undefined)) {
    for (const { names, values } of columns) {
      for (const node of nodes) values[node] = 0;
      // The first name, where there is one, is the sum of the others.
      for (const name of cube.metrics.has(names[0]) ? names.slice(0, 1) : names)
        cube.metrics.get(name)?.addExclusive(column, values);
    }
    for (const [received, bytes] of directions.entries()) {
      for (const node of nodes.filter((node) => bytes[node] > 0)) {
        const callPath = callPaths[node];
        const region = tree.region[callPath];
        // These start or complete any number of messages in a call.
        const isCounted = cube.metrics.has("visits") && !/^MPI_(Wait|Test|Start)/.test(regions[region]?.name ?? "");
        yield { rank, region, callPath, received, bytes: bytes[node], messages: isCounted ? visits[node] : undefined };
      }
    }
  }
}

async function readMembers(read: ReadMember, path: string): Promise<RunData> {
  const xml = await read(ANCHOR);
  if (!xml) throw new InputError(`${path}: cut short, since its definitions (anchor.xml) are missing. Copy it again.`);
  const anchor = await readAnchor(xml, path);
  const program = resolveProgram(anchor, path);
  const { definitions, measured, warnings } = resolveSystem(anchor, path);
  const summable = anchor.metrics.filter(isSummable);
  const named = summable.filter((metric) =>
    ["visits", "time", IDLE, ...SENT, ...RECEIVED].includes(nameOfMetric(metric)),
  );
  const metrics = await loadMetrics([...named, ...counterMetrics(summable)], anchor, read, path);
  if (metrics.size === 0) {
    throw new InputError(`${path}: holds definitions but no values. Give the whole .cubex file that Score-P wrote.`);
  }
  const counters = counterMetrics(summable).map((metric) => {
    const unit = field(metric, "uom");
    return { name: nameOfMetric(metric), ...(/^(#|occ)?$/.test(unit) ? {} : { unit }), accumulated: true };
  });
  const cube = { program, parents: anchor.parents, measured, metrics };
  const hasBytes = [...SENT, ...RECEIVED].some((name) => metrics.has(name));
  const attributes = [...anchor.cube[0].fields].filter(([name]) => !name.startsWith("Score-P::DefinitionCounters"));
  return {
    definitions: { ...definitions, regions: program.regions, counters },
    callTree: program.tree,
    profile: buildProfile(
      cube,
      counters.map(({ name }) => name),
      warnings,
    ),
    metadata: {
      ...Object.fromEntries(attributes),
      machine: field(anchor.systemNodes[0], "name"),
      program: program.name,
    },
    warnings,
    providers: hasBytes ? [provide(MESSAGE_TOTALS, () => messageTotals(messageRows(cube)))] : [],
  };
}

export function readCube(path: string, files: Files): Promise<RunData> {
  return withMembers(path, files, (read) => readMembers(read, path));
}
