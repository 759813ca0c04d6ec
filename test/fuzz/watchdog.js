// Ends the process when one input takes too much. It has a thread of its own, since a hang never yields.
import fs from "node:fs";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { keep } from "./kept.js";

const MAX_BYTES = 2 ** 30;
/** Of processor time, so that a busy machine fails nothing. */
const MAX_SECONDS = 10;

/** `watch(label, input)` starts the clock for an input, which is kept if it takes too much. */
export function startWatchdog() {
  const worker = new Worker(new URL(import.meta.url), { workerData: "watchdog", execArgv: [] });
  worker.unref();
  return { watch: (label, input) => worker.postMessage({ label, input }), stop: () => worker.terminate() };
}

if (!isMainThread && workerData === "watchdog") {
  let [current, start] = [{ label: "the set-up" }, process.cpuUsage()];
  parentPort.on("message", (next) => {
    [current, start] = [next, process.cpuUsage()];
  });
  setInterval(() => {
    const { user, system } = process.cpuUsage(start);
    const excess =
      user + system > MAX_SECONDS * 1e6 ? `${MAX_SECONDS} s` : process.memoryUsage.rss() > MAX_BYTES && "1 GiB";
    if (!excess) return;
    if (current.input) keep(current.input, `took more than ${excess}`);
    fs.writeSync(2, `\n${current.label} took more than ${excess}.\n`);
    process.kill(process.pid, "SIGKILL");
  }, 50);
}
