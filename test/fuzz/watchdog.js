// Ends the process when one input takes too much. It has a thread of its own, since a hang never yields.
import fs from "node:fs";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

const MAX_BYTES = 2 ** 30;
/** Of processor time, so that a busy machine fails nothing. */
const MAX_SECONDS = 10;

/** `watch(label)` starts the clock for an input. */
export function startWatchdog() {
  const worker = new Worker(new URL(import.meta.url), { workerData: "watchdog", execArgv: [] });
  worker.unref();
  return { watch: (label) => worker.postMessage(label), stop: () => worker.terminate() };
}

if (!isMainThread && workerData === "watchdog") {
  let [label, start] = ["the set-up", process.cpuUsage()];
  parentPort.on("message", (next) => {
    [label, start] = [next, process.cpuUsage()];
  });
  setInterval(() => {
    const { user, system } = process.cpuUsage(start);
    const excess =
      user + system > MAX_SECONDS * 1e6 ? `${MAX_SECONDS} s` : process.memoryUsage.rss() > MAX_BYTES && "1 GiB";
    if (!excess) return;
    fs.writeSync(2, `\n${label} took more than ${excess}.\n`);
    process.kill(process.pid, "SIGKILL");
  }, 50);
}
