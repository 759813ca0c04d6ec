import {
  type Finding,
  formatCallPath,
  formatList,
  formatPercent,
  formatSeconds,
  minShareOf,
  type Run,
  shortName,
  sum,
} from "@rankscope/core";
import { deviceWaitOf, isAsynchronousCopy, isCommunicationKernel, isCopyOnStream } from "./calls.js";
import { type DeviceUse, longestKernels, type Wait } from "./waits.js";

/** Far above the few microseconds that it takes to queue a copy. */
const BLOCKED_CALL_SECONDS = 100e-6;
/** As for MPI calls whose waiting cannot be analysed. */
const NOTABLE_COMMUNICATION = 0.05;

/** Whether the streams show their copies, and are idle for nearly all of a wait all the same. */
function isDeviceIdle({ definitions }: Run, { onStreams }: DeviceUse, { seconds, meanwhile }: Wait): boolean {
  const copies = onStreams.keys.filter((id) => isCopyOnStream(definitions.regions[id].name));
  const copying = sum(copies.map((id) => onStreams.exclusive[id]));
  return copies.length > 0 && meanwhile !== null && copying + meanwhile.busy < seconds / 10;
}

function waitAdvice(run: Run, use: DeviceUse, wait: Wait): string {
  if (isDeviceIdle(run, use, wait))
    return "The device hardly copies either, so the time goes into the calls themselves. The first call starts the runtime; if there are many, make fewer.";
  return deviceWaitOf(wait.region) === "blocking copy"
    ? "The time goes into the copies. Copy less or in fewer pieces, from pinned memory, and asynchronously."
    : "The time goes into copies or into the calls themselves. Synchronise less often.";
}

function waitFinding(run: Run, use: DeviceUse, wait: Wait, share: string): Finding {
  const { region, callPath, seconds, meanwhile } = wait;
  const kernels = longestKernels(run, meanwhile).filter(([, spent]) => spent >= seconds / 50);
  const names = formatList(kernels.map(([name, spent]) => `${shortName(name)} (${formatSeconds(spent)})`));
  const isBusy = !meanwhile || meanwhile.busy >= seconds / 2;
  const ran = !meanwhile
    ? ""
    : isBusy && names
      ? ` Meanwhile it runs ${names}.`
      : ` Kernels run for ${formatPercent(meanwhile.busy / seconds)} of that time${names && `, chiefly ${names}`}.`;
  const where =
    callPath.length > 1 ? `, most of all under ${formatCallPath(callPath.slice(-3, -1).map(shortName))}` : "";
  return {
    id: "device-wait",
    title: `${share} is spent waiting for a device in ${region}${where}.${ran}`,
    advice: isBusy
      ? "The device sets the pace. Speed up its kernels, or give the host work or communication to do meanwhile."
      : waitAdvice(run, use, wait),
    seconds,
    callPath,
  };
}

/** A copy that is asynchronous by name blocks all the same if the host's memory is not pinned. */
function slowCopyFindings(run: Run, { onHost, runSeconds }: DeviceUse, whole: string): Finding[] {
  const { regions } = run.definitions;
  return onHost.keys
    .filter((id) => isAsynchronousCopy(regions[id].name))
    .map((id) => ({ name: regions[id].name, seconds: onHost.exclusive[id], calls: onHost.calls[id] }))
    .filter(({ seconds, calls }) => seconds >= minShareOf(run) * runSeconds && seconds > BLOCKED_CALL_SECONDS * calls)
    .map(({ name, seconds, calls }) => ({
      id: "blocking-async-copy",
      title: `${formatPercent(seconds / runSeconds)} of ${whole} is spent in ${name}, which should return at once but takes ${formatSeconds(seconds / calls)} a call. It is not counted as waiting for a device.`,
      advice: "Such a copy blocks when the host's buffer is not pinned. Allocate it as pinned memory.",
      seconds,
      callPath: [name],
    }));
}

/** Ranks that talk through NCCL wait for each other inside its kernels, where no analysis of MPI sees it. */
function communicationFindings(run: Run, { onStreams, runSeconds }: DeviceUse, whole: string): Finding[] {
  const { regions } = run.definitions;
  const kernels = onStreams.keys
    .filter((id) => isCommunicationKernel(regions[id].name))
    .sort((a, b) => onStreams.exclusive[b] - onStreams.exclusive[a]);
  const seconds = Math.min(runSeconds, sum(kernels.map((id) => onStreams.exclusive[id])));
  if (!(seconds > 0 && seconds >= Math.max(NOTABLE_COMMUNICATION, minShareOf(run)) * runSeconds)) return [];
  const { name } = regions[kernels[0]];
  return [
    {
      id: "device-communication",
      title: `Communication kernels run for ${formatPercent(seconds / runSeconds)} of ${whole}, chiefly ${shortName(name)}. That includes waiting for other ranks, which the trace does not tell from moving data.`,
      advice:
        "Check that other kernels run meanwhile. The rank that spends least in them is the one that arrives last.",
      seconds,
      callPath: [name],
    },
  ];
}

/** `whole` is what shares are of. */
export function deviceFindings(run: Run, use: DeviceUse, whole: string): Finding[] {
  return [
    ...use.functions.flatMap((wait) => {
      const share = use.shareOf(wait.region);
      const isNotable = share > 0 && share >= minShareOf(run);
      return isNotable ? waitFinding(run, use, wait, `${formatPercent(share)} of ${whole}`) : [];
    }),
    ...slowCopyFindings(run, use, whole),
    ...communicationFindings(run, use, whole),
  ];
}
