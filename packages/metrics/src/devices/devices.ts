import { formatPercent, formatSeconds, type Outcome, type Run, sum, table, type Warning } from "@rankscope/core";
import { largestFirst } from "../profile/totals.js";
import { weighBySteps } from "../steps/weigh.js";
import { deviceWaitOf, hasDevices } from "./calls.js";
import { deviceFindings } from "./findings.js";
import { workRegions } from "./overlap.js";
import { deviceUseOf, longestKernels, type Wait } from "./waits.js";

/** A target construct holds the runtime's own work, copies and waiting, and a trace does not tell them apart. */
function offloadWarnings(run: Run): Warning[] {
  if (!hasDevices(run) || !run.definitions.regions.some(({ name }) => name.startsWith("!$omp target"))) return [];
  const message =
    'Waiting for a device inside OpenMP target constructs is not counted, unless a call of the device\'s runtime shows it. "rankscope profile" has their time.';
  return [{ code: "offload-waiting", message, blind: true }];
}

export async function devicesOf(run: Run, isSummary = false): Promise<Outcome> {
  const use = await deviceUseOf(run);
  const { waits, functions, awaited, onStreams } = use;
  const total = sum(waits.map(({ seconds }) => seconds));
  const isWork = new Set(workRegions(run));
  const kernels = largestFirst(onStreams, onStreams.exclusive)
    .filter((id) => isWork.has(id))
    .map((id) => ({
      kernel: run.definitions.regions[id].name,
      calls: onStreams.calls[id],
      seconds: onStreams.exclusive[id],
      awaitedSeconds: awaited && (awaited.get(id) ?? 0),
    }));
  const ofRun = deviceFindings(run, use, "the run");
  const findings =
    isSummary || run.settings.productionSteps !== undefined
      ? await weighBySteps(run, ofRun, async (part, whole) => deviceFindings(part, await deviceUseOf(part), whole))
      : ofRun;
  const cells = (wait: Wait): Omit<Wait, "meanwhile"> & { kind?: string; kernelSeconds?: number; kernel?: string } => ({
    ...wait,
    kind: deviceWaitOf(wait.region),
    kernelSeconds: wait.meanwhile?.busy,
    kernel: longestKernels(run, wait.meanwhile)[0]?.[0],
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
      total > 0
        ? `The host waits for a device during ${formatPercent(use.shareOf())} of the run: ${formatSeconds(total)}, summed over threads.`
        : hasDevices(run)
          ? "No waiting for a device was recorded."
          : "This run has no device streams, and no calls that wait for one.",
    tables: [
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
        { detail: kernels.length === 0 },
      ),
    ],
    findings,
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
