import {
  type Chart,
  callPathNamer,
  formatBytes,
  InputError,
  type Outcome,
  PROFILE,
  plural,
  ROOT,
  type Run,
  rowCount,
  type Table,
  table,
} from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { collectivesTable } from "./collectives.js";
import { eachMessageTable } from "./each.js";
import { Pairs } from "./pairs.js";
import { type Traffic, trafficOf } from "./traffic.js";

function sendersTable(run: Run, { messages, bytes }: Traffic): Table {
  const namesOf = callPathNamer(run);
  const rows = [...messages.keys()]
    .filter((node) => node !== ROOT && (messages[node] > 0 || bytes[node] > 0))
    .sort((a, b) => bytes[b] - bytes[a])
    .map((node) => ({
      callPath: namesOf(node),
      messages: messages[node],
      bytes: bytes[node],
      meanBytes: messages[node] > 0 ? bytes[node] / messages[node] : null,
    }));
  const columns = {
    callPath: "callPath",
    messages: "count",
    bytes: "bytes",
    meanBytes: { unit: "bytes", label: "Mean size" },
  } as const;
  return table("callPaths", "Sent from", columns, rows, { topRows: 5 });
}

const SENDS = /^MPI_(I?[bsr]?send|Sendrecv|Start)/i;
const HOW_TO_RECORD = "TAU counts them with TAU_TRACK_MESSAGE=1, and a trace has every message.";

async function noMessages(run: Run): Promise<string> {
  if (run.trace) return "No point-to-point message was recorded.";
  const { id } = (await run.get(PROFILE)).regions;
  return id.some((region) => SENDS.test(run.definitions.regions[region].name))
    ? `The run sends point-to-point messages, but this profile does not hold their sizes. ${HOW_TO_RECORD}`
    : "This profile counts no point-to-point message.";
}

async function verdictOf(run: Run, { pairs, messages, bytes }: Traffic): Promise<string> {
  const [count, volume] = [sum(messages), sum(bytes)];
  if (count === 0) return noMessages(run);
  const what = Number.isNaN(count) ? "Point-to-point messages" : plural(count, "point-to-point message");
  const carried = Number.isNaN(volume) ? "went" : `carried ${formatBytes(volume)}`;
  return pairs
    ? `${what} ${carried} between ${plural(pairs.sender.length, "pair")} of ranks.`
    : `${what} ${carried}. This profile does not say to whom; a trace does, and so does TAU with TAU_COMM_MATRIX=1.`;
}

export async function messagesOf(run: Run, { each }: { readonly each?: boolean }): Promise<Outcome> {
  const traffic = await trafficOf(run);
  if (!traffic || (each && !run.trace)) {
    throw new InputError(
      `${run.path}: this ${run.format} profile holds no ${traffic ? "single messages" : "message sizes"}. ` +
        'Record a trace with "rankscope record -- mpirun …".',
    );
  }
  const pairs = (traffic.pairs ?? new Pairs()).table(
    "A message's time runs from its send until its receive completes.",
  );
  const sizes = traffic.sizes.table(
    run.trace ? undefined : "A profile keeps only totals, so each is counted at its mean size.",
  );
  const totals = [pairs, sizes, sendersTable(run, traffic), await collectivesTable(run)];
  const charts: Chart[] = [
    {
      kind: "heatmap",
      name: "matrix",
      title: "Bytes sent",
      table: "pairs",
      x: "receiver",
      y: "sender",
      value: "bytes",
    },
    { kind: "bar", name: "sizes", title: "Message sizes", table: "sizes", category: "size", values: ["messages"] },
  ];
  return {
    verdict: await verdictOf(run, traffic),
    tables: [
      ...(each ? [await eachMessageTable(run, sum(traffic.messages))] : []),
      ...totals.map((total) => ({ ...total, detail: each || rowCount(total) === 0 })),
    ],
    charts: charts.filter((chart) => totals.some((total) => total.name === chart.table && rowCount(total) > 0)),
  };
}
