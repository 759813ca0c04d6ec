import { type Finding, formatCallPath, formatPercent, formatSeconds, type Run } from "@rankscope/core";
import {
  deviceWaitOf,
  formatList,
  isAsynchronousCopy,
  minShareOf,
  shortName,
  streamWorkOf,
  sum,
} from "@rankscope/core/internal";
import type { DeviceAccount, Meanwhile, RankAccount } from "./account.js";
import type { WorkKind } from "./device.js";
import { idleFinding } from "./idle-finding.js";
import { byShortName, type DeviceUse, longestKernels, type Wait, type Work } from "./waits.js";

/** Of the devices' time: idling or communication that is worth a finding, and kernels that make the device the limit. */
const NOTABLE = 0.05;
const BOUND = 0.6;
const NAMED_KERNELS = 3;

const totalOf = ({ ranks }: DeviceAccount, column: keyof RankAccount): number => sum(ranks.map((row) => row[column]));

/** The regions of one kind on the streams, the longest first. */
function longestWork(run: Run, { onStreams }: DeviceUse, kind: WorkKind): Work[] {
  const regions = onStreams.keys.filter((id) => streamWorkOf(run.definitions.regions[id]) === kind);
  return byShortName(
    run,
    regions.map((id) => [id, onStreams.exclusive[id]]),
  );
}

const isCopy = ({ region }: Wait): boolean => deviceWaitOf(region) === "blocking copy" || isAsynchronousCopy(region);
const isForKernels = ({ seconds, meanwhile }: Wait): boolean => !meanwhile || meanwhile.busy >= seconds / 2;

/** A copy waits for all that its stream holds, however few bytes it moves. */
function streamSentence(wait: Wait): string {
  const { meanwhile, seconds } = wait;
  if (!meanwhile || !isCopy(wait) || meanwhile.copying > seconds / 10) return "";
  if (meanwhile.busy + meanwhile.queued < seconds / 2) return "";
  return " The copies themselves are short: the host waits for the stream to finish the work queued before them.";
}

function waitAdvice(run: Run, use: DeviceUse, wait: Wait): string {
  if (streamSentence(wait))
    return "Read results back less often or later, so that the host can queue more work first, or shorten the work on the stream.";
  if (isForKernels(wait))
    return "The device sets the pace. Speed up its kernels, or give the host work or communication to do meanwhile.";
  if (longestWork(run, use, "copy").length > 0 && (wait.meanwhile as Meanwhile).idle > 0.9 * wait.seconds)
    return "The device hardly copies either, so the time goes into the calls themselves. The first call starts the runtime; if there are many, make fewer.";
  return isCopy(wait)
    ? "The time goes into the copies. Copy less or in fewer pieces, from pinned memory, and asynchronously."
    : "The time goes into copies or into the calls themselves. Synchronise less often.";
}

function waitFinding(run: Run, use: DeviceUse, wait: Wait, share: string): Finding {
  const { region, callPath, seconds, meanwhile } = wait;
  const kernels = longestKernels(run, meanwhile).filter((kernel) => kernel.seconds >= seconds / 50);
  const names = formatList(kernels.map((kernel) => `${shortName(kernel.name)} (${formatSeconds(kernel.seconds)})`));
  const ran = !meanwhile
    ? ""
    : isForKernels(wait) && names
      ? ` Meanwhile it runs ${names}.`
      : ` Kernels run for ${formatPercent(meanwhile.busy / seconds)} of that time${names && `, chiefly ${names}`}.`;
  const where =
    callPath.length > 1 ? `, most of all under ${formatCallPath(callPath.slice(-3, -1).map(shortName))}` : "";
  const isBlockedCopy = isAsynchronousCopy(region) && !streamSentence(wait) && !isForKernels(wait);
  return {
    id: isBlockedCopy ? "blocking-async-copy" : "device-wait",
    title: `${share} is spent waiting for a device in ${region}${where}.${streamSentence(wait)}${ran}`,
    advice:
      isBlockedCopy && meanwhile && meanwhile.copying > seconds / 10
        ? "Such a copy should return at once, and blocks when the host's buffer is not pinned. Allocate it as pinned memory."
        : waitAdvice(run, use, wait),
    // Exposed communication has a finding of its own.
    seconds: seconds - (meanwhile?.communicating ?? 0),
    callPath,
  };
}

function boundFinding(run: Run, use: DeviceUse, account: DeviceAccount, share: string, whole: string): Finding {
  const kernels = longestWork(run, use, "kernel");
  const total = sum(kernels.map(({ seconds }) => seconds));
  const top = kernels.slice(0, NAMED_KERNELS).filter(({ seconds }, at) => at === 0 || seconds >= total / 20);
  const names = formatList(top.map(({ name, seconds }) => `${shortName(name)} (${formatPercent(seconds / total)})`));
  const wait = use.functions.find(isForKernels);
  const waited = wait && use.shareOf(wait.region);
  const waiting =
    waited && waited >= minShareOf(run)
      ? ` The host spends ${formatPercent(waited)} of ${whole} waiting for the device in ${wait.region}.${streamSentence(wait)}`
      : "";
  const isFed = totalOf(account, "idleSeconds") < NOTABLE * totalOf(account, "busySeconds");
  return {
    id: "device-bound",
    title: `The device is the limit: it runs kernels for ${share}, chiefly ${names}.${waiting}`,
    advice: `Speed up ${shortName(kernels[0].name)} first.${isFed ? " A faster host would gain little." : ""}`,
    seconds: totalOf(account, "kernelSeconds"),
    callPath: [kernels[0].name],
  };
}

function copyBoundFinding(run: Run, use: DeviceUse, seconds: number, share: string): Finding {
  const [{ name }] = longestWork(run, use, "copy");
  return {
    id: "device-bound",
    title: `The device's copies are the limit: for ${share} it copies and runs no kernel, chiefly in ${shortName(name)}.`,
    advice: "Keep the data on the device, or copy it from pinned memory on a stream of its own while kernels run.",
    seconds,
    callPath: [name],
  };
}

function communicationFinding(run: Run, use: DeviceUse, seconds: number, share: string): Finding {
  const [{ name }] = longestWork(run, use, "communication");
  const isPartial = Number(run.metadata["ranks in the job"]) > run.definitions.ranks || run.definitions.ranks === 1;
  const waiting =
    use.waitedOnDevice === 0
      ? "That includes any waiting for other ranks."
      : `That leaves out ${formatSeconds(use.waitedOnDevice)} of waiting for the other ranks in this trace.`;
  return {
    id: "device-communication",
    title: `For ${share} the device runs only communication kernels, chiefly ${shortName(name)}. ${waiting}`,
    advice: isPartial
      ? "Open the traces of all ranks together, to see whether one of them is late. If none is, overlap the communication with other kernels."
      : "Start the communication earlier, on a stream of its own, so that other kernels run meanwhile.",
    seconds,
    callPath: [name],
  };
}

/** `whole` is what shares are of. */
export function deviceFindings(run: Run, use: DeviceUse, whole: string): Finding[] {
  const { account } = use;
  const findings: Finding[] = [];
  const allSeconds = account ? totalOf(account, "busySeconds") + totalOf(account, "idleSeconds") : 0;
  const fractionOf = (column: keyof RankAccount): number => (account ? totalOf(account, column) / allSeconds : 0);
  const shareOf = (column: keyof RankAccount): string => `${formatPercent(fractionOf(column))} of ${whole}`;
  const notable = Math.max(NOTABLE, minShareOf(run));
  const isIdle = fractionOf("idleSeconds") >= notable;
  // Time spent waiting for a late rank does not make the device less of a limit.
  const isBound =
    fractionOf("kernelSeconds") >= BOUND * (1 - use.waitedOnDevice / allSeconds) && fractionOf("kernelSeconds") > 0;
  if (account && isIdle) findings.push(idleFinding(run, account, shareOf("idleSeconds")));
  if (account && isBound) findings.push(boundFinding(run, use, account, shareOf("kernelSeconds"), whole));
  const moving = account ? totalOf(account, "exposedCommunicationSeconds") - use.waitedOnDevice : 0;
  if (moving / allSeconds >= notable)
    findings.push(communicationFinding(run, use, moving, `${formatPercent(moving / allSeconds)} of ${whole}`));

  const copying = fractionOf("busySeconds") - fractionOf("kernelSeconds") - fractionOf("exposedCommunicationSeconds");
  // A host that blocks in its copies has a finding of its own.
  const isCopyBound =
    copying >= BOUND && !use.functions.some((wait) => isCopy(wait) && use.shareOf(wait.region) > copying / 2);
  if (account && isCopyBound) {
    const seconds = allSeconds * copying;
    findings.push(copyBoundFinding(run, use, seconds, `${formatPercent(copying)} of ${whole}`));
  }

  for (const wait of use.functions) {
    const { meanwhile, seconds, region } = wait;
    const share = use.shareOf(region);
    const { busy = 0, communicating = 0, idle = 0, queued = 0 } = meanwhile ?? {};
    const toldElsewhere =
      communicating +
      (isBound ? busy - communicating : 0) +
      (isIdle ? idle - queued : 0) +
      (isCopyBound ? (meanwhile?.copying ?? 0) : 0);
    if (share > 0 && share * (1 - toldElsewhere / seconds) >= minShareOf(run) && !(isBound && isForKernels(wait)))
      findings.push(waitFinding(run, use, wait, `${formatPercent(share)} of ${whole}`));
  }
  return findings;
}
