import { formatPercent, formatSeconds, type Outcome, type Run, type Table, table, type Warning } from "@rankscope/core";
import {
  deviceWaitOf,
  isAsynchronousCopy,
  selectedSeconds,
  steadyPart,
  streamWorkOf,
  sum,
} from "@rankscope/core/internal";
import { largestFirst } from "../profile/totals.js";
import { weighBySteps } from "../steps/weigh.js";
import type { DeviceAccount } from "./account.js";
import { deviceFindings } from "./findings.js";
import { idleRows } from "./idle-finding.js";
import { hasDevices } from "./keys.js";
import { deviceUseOf, longestKernels, type Wait } from "./waits.js";

const ALL_STEPS = 0.9;

/** A target construct holds the runtime's own work, copies and waiting, and a trace does not tell them apart. */
function offloadWarnings(run: Run): Warning[] {
  if (!hasDevices(run) || !run.definitions.regions.some(({ name }) => name.startsWith("!$omp target"))) return [];
  const message =
    'Waiting for a device inside OpenMP target constructs is not counted, unless a call of the device\'s runtime shows it. "rankscope profile" has their time.';
  return [{ code: "offload-waiting", message, blind: true }];
}

function accountTables(run: Run, account: DeviceAccount | null): Table[] {
  const ranks = account?.ranks ?? [];
  const idle = account ? idleRows(run, account) : [];
  return [
    table(
      "devices",
      "The devices' time",
      {
        rank: "rank",
        busySeconds: { unit: "seconds", label: "Busy" },
        idleSeconds: { unit: "seconds", label: "Idle" },
        kernelSeconds: { unit: "seconds", label: "Kernels" },
        communicationSeconds: { unit: "seconds", label: "Communication" },
        exposedCommunicationSeconds: { unit: "seconds", label: "Not overlapped" },
        idleAtEndsSeconds: { unit: "seconds", detail: true },
      },
      ranks,
      { topRows: 4, detail: ranks.length === 0 },
    ),
    table(
      "idle",
      "What the host does while its device is idle",
      {
        cause: "text",
        seconds: "seconds",
        region: { unit: "text", label: "Chiefly in" },
        regionSeconds: { unit: "seconds", label: "There" },
      },
      idle,
      { topRows: 5, detail: idle.length === 0 },
    ),
  ];
}

function accountVerdict(account: DeviceAccount | null): string {
  const [busy, idle] = (["busySeconds", "idleSeconds"] as const).map((column) =>
    sum((account?.ranks ?? []).map((row) => row[column])),
  );
  if (!(busy + idle > 0)) return "";
  const who = account?.ranks.length === 1 ? "The device is" : "The devices are";
  return `${who} busy for ${formatPercent(busy / (busy + idle))} of the run, and idle for ${formatPercent(idle / (busy + idle))}. `;
}

/** A recording that is all steps, as a profiler's window is, has no start-up to set apart. */
async function isAllSteps(run: Run): Promise<boolean> {
  const steady = await steadyPart(run);
  return steady !== null && (await selectedSeconds(steady.run)) >= ALL_STEPS * (await selectedSeconds(run));
}

export async function devicesOf(run: Run, isSummary = false): Promise<Outcome> {
  const use = await deviceUseOf(run);
  const { waits, functions, account, onStreams } = use;
  const awaited = account?.awaited ?? null;
  const total = sum(waits.map(({ seconds }) => seconds));
  const kernels = largestFirst(onStreams, onStreams.exclusive)
    .filter((id) => streamWorkOf(run.definitions.regions[id]) !== undefined)
    .map((id) => ({
      kernel: run.definitions.regions[id].name,
      calls: onStreams.calls[id],
      seconds: onStreams.exclusive[id],
      awaitedSeconds: awaited && (awaited.get(id) ?? 0),
    }));
  const ofRun = deviceFindings(run, use, "the run");
  const findings =
    run.settings.productionSteps !== undefined || (isSummary && !(await isAllSteps(run)))
      ? await weighBySteps(run, ofRun, async (part, whole) => deviceFindings(part, await deviceUseOf(part, run), whole))
      : ofRun;
  const cells = (wait: Wait): Omit<Wait, "meanwhile"> & { kind?: string; kernelSeconds?: number; kernel?: string } => ({
    ...wait,
    kind: deviceWaitOf(wait.region) ?? (isAsynchronousCopy(wait.region) ? "blocking copy" : "full queue"),
    kernelSeconds: wait.meanwhile?.busy,
    kernel: longestKernels(run, wait.meanwhile)[0]?.name,
  });
  const columns = {
    kind: { unit: "text", detail: true },
    calls: "count",
    seconds: "seconds",
    kernelSeconds: { unit: "seconds", label: "Kernels ran", detail: !awaited },
    kernel: { unit: "text", label: "Chiefly", detail: !awaited },
  } as const;
  return {
    verdict:
      accountVerdict(account) +
      (total > 0
        ? `The host waits for a device during ${formatPercent(use.shareOf())} of the run: ${formatSeconds(total)}, summed over threads.`
        : hasDevices(run)
          ? "No waiting for a device was recorded."
          : "This run has no device streams, and no calls that wait for one."),
    tables: [
      ...accountTables(run, account),
      table("deviceWaits", "Waiting for a device", { region: "text", ...columns }, functions.map(cells), {
        topRows: 3,
        detail: total === 0,
      }),
      table(
        "callPaths",
        "By call path",
        { callPath: "callPath", ...columns, kernel: { ...columns.kernel, detail: true } },
        waits.map(cells),
        { topRows: 5, detail: total === 0 },
      ),
      table(
        "kernels",
        "Kernels and copies",
        {
          kernel: "text",
          calls: "count",
          seconds: "seconds",
          awaitedSeconds: { unit: "seconds", label: "Host waited", detail: !awaited },
        },
        kernels,
        { topRows: isSummary ? 3 : undefined, detail: kernels.length === 0 },
      ),
    ],
    findings: hasDevices(run) ? findings : undefined,
    warnings: offloadWarnings(run),
    charts:
      kernels.length > 0
        ? [
            {
              kind: "bar",
              name: "kernels",
              title: "Kernels",
              table: "kernels",
              category: "kernel",
              values: ["seconds"],
            },
          ]
        : [],
  };
}
