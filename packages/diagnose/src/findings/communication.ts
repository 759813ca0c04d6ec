import { CallKind, formatBytes, formatCount, formatPercent, formatSeconds, ROOT, type Run } from "@rankscope/core";
import { callKindOf, formatList, functionAt, namedCaller } from "@rankscope/core/internal";
import { type Entry, secondsOf } from "../account/account.js";
import type { Part } from "../account/parts.js";
import { callsAt, type Item, itemsOf } from "./loss.js";
import { meanBytes } from "./sizes.js";

// How the time in MPI calls and in files reads, once waiting for others' work is taken out.

/** Up to this size the latency outweighs the bytes on any network. */
const SMALL_BYTES = 8192;
/** No network in use is slower than this for each message and each byte. */
const [SLOWEST_LATENCY, SLOWEST_BANDWIDTH] = [100e-6, 100e6];

const CHECK_THE_MACHINE =
  "Check that each rank had a core to itself, and that MPI uses the fast network. Then record again.";

interface Calls {
  readonly name: string;
  readonly kind: CallKind;
  readonly bytes?: number;
}

function adviceFor(run: Run, part: Part, { name, kind, bytes }: Calls): string {
  const isSmall = bytes !== undefined && bytes <= SMALL_BYTES;
  const isBlocking = ![CallKind.Wait, CallKind.Request, CallKind.Icollective].includes(kind);
  if (part === "files") return "Read and write less, or less often, in large pieces and from all ranks.";
  if (/^MPI_Win_(allocate|create|free)/.test(name)) return "Create windows once and keep them.";
  if (part === "one-sided")
    return /flush|fence|lock|sync/i.test(name)
      ? "Start several transfers before each flush or fence, and fetch or accumulate larger blocks at a time."
      : "Each call pays the latency. Fetch or accumulate larger blocks, and keep remote data that is used again.";
  if (part === "polling") return "Test less often, or block in MPI_Wait or MPI_Probe.";
  if (part === "other-mpi")
    return "Create communicators and datatypes once and keep them, and keep what such calls return.";
  if (part === "collectives") {
    const overlap = isBlocking
      ? "overlap it with computation by its non-blocking form"
      : "compute more before waiting for it";
    if (/barrier/i.test(name))
      return "Remove the barriers that the result does not depend on. Messages and other collectives need none.";
    if (bytes === undefined) return `Call it less often, or ${overlap}.`;
    return isSmall
      ? `Each call pays the latency. Combine several values in one call, call it less often, or ${overlap}.`
      : `The time goes into moving data. Move less, use fewer ranks for this part, or ${overlap}.`;
  }
  const overlap = isBlocking
    ? "overlap them with computation, by MPI_Isend and MPI_Irecv"
    : "compute more between starting them and waiting for them";
  const placement =
    run.definitions.system.nodes.length > 1 ? ' keep partners on one node ("rankscope placement"),' : "";
  if (bytes === undefined) return `Send fewer or smaller messages, or ${overlap}.`;
  return isSmall
    ? `Each message pays the latency. Exchange less often, give each rank more work between two messages, or ${overlap}.`
    : `The time goes into moving data. Send less,${placement} or ${overlap}.`;
}

/** "MPI_Alltoallv under fft3d (fft.F:12)" */
function whereOf(run: Run, item: Item): string {
  const [caller] = itemsOf(run, item.entries, (callPath) => namedCaller(run, callPath));
  const name = functionAt(run, item.callPath);
  if (caller.callPath === ROOT || caller.seconds < item.seconds / 4) return name;
  // In a stripped program, main is the only named caller of everything.
  const isFar = run.callTree.parent[item.callPath] !== caller.callPath;
  if (isFar && /^main_*$/i.test(functionAt(run, caller.callPath))) return name;
  const under = functionAt(run, caller.callPath, true);
  return `${name}${caller.seconds < 0.8 * item.seconds ? `, mainly under ${under},` : ` under ${under}`}`;
}

/** `share` words some of the entries' seconds, as in "31% of the time in the steps". */
export async function describeCalls(
  run: Run,
  part: Part,
  entries: readonly Entry[],
  share: (seconds: number) => string,
): Promise<{ title: string; advice: string; evidence: string[]; callPath: number }> {
  const total = secondsOf(entries);
  const [top, ...others] = itemsOf(run, entries, part === "files" ? undefined : (callPath) => callPath);
  const ownOf = (item: Item): number => secondsOf(item.entries.filter(({ isWaiting }) => !isWaiting));
  const waiting = secondsOf(entries.filter(({ isWaiting }) => isWaiting));
  const callPaths = new Set(
    top.entries.filter(({ seconds }) => seconds >= top.seconds / 100).map(({ callPath }) => callPath),
  );
  const region = run.definitions.regions[run.callTree.region[top.callPath]];
  const [{ calls, seconds }, bytes] = await Promise.all([callsAt(run, callPaths), meanBytes(run, callPaths)]);
  const size =
    bytes === undefined
      ? ""
      : `, with about ${formatBytes(Math.round(bytes))} ${part === "collectives" ? "for each partner" : "a message"}`;
  const next = others.filter((item, at) => at < 2 && item.seconds >= total / 10);
  const listed = next.map((item) => `${functionAt(run, item.callPath)} takes ${share(ownOf(item)).split(" ")[0]}`);
  const further = next.length > 0 ? ` ${formatList(listed)}.` : "";
  const partners = part === "collectives" ? run.definitions.ranks : 1;
  const isTooSlow =
    bytes !== undefined &&
    ownOf(top) / calls > 3 * (SLOWEST_LATENCY * Math.log2(2 * partners) + (bytes * partners) / SLOWEST_BANDWIDTH);
  const evidence = [
    // The recorder merges fruitless polls and samples fast one-sided calls, so their number is not known here.
    calls > 0 &&
      part !== "polling" &&
      part !== "one-sided" &&
      `${formatCount(calls)} ${calls === 1 ? "call takes" : "calls take"} ${formatSeconds(seconds / calls)} on average, waiting included${size}.`,
    waiting >= total / 10 &&
      `${formatPercent(waiting / total)} of this loss is waiting for ranks that such calls held up.`,
    isTooSlow && "That is far longer than a network needs for that size.",
    part !== "files" &&
      run.warnings.some(({ code }) => code === "unanalysed-calls") &&
      "It may hold waiting that this trace cannot show.",
  ];
  return {
    title: `${whereOf(run, top)} takes ${share(ownOf(top))}${run.trace && part !== "files" ? ", apart from waiting for other ranks to arrive" : ""}.${further}`,
    advice: isTooSlow
      ? CHECK_THE_MACHINE
      : adviceFor(run, part, { name: region?.name ?? "", kind: region ? callKindOf(region) : CallKind.None, bytes }),
    evidence: evidence.filter((line) => line !== false),
    callPath: top.callPath,
  };
}
