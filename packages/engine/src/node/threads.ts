import { Worker } from "node:worker_threads";
import { type Executor, type Job, loadPortable } from "@rankscope/core/internal";
import { diskFiles } from "@rankscope/core/node";
import type { FromWorker } from "./protocol.js";

/** A thread takes about this long to start and warm up, so it needs at least as much work. */
const SECONDS_PER_THREAD = 0.06;
/** One input in hand and more waiting, so that a worker is not idle while this thread does its own share. */
const INPUTS_IN_FLIGHT = 3;
/** V8 would reserve half a gigabyte for each thread's machine code, which `ulimit -v` counts. */
const resourceLimits = { codeRangeSizeMb: 32 };
/** What a thread reserves with that limit, its heap and the C library's arenas included. */
export const THREAD_ADDRESS_BYTES = 256 << 20;

async function runJob<Shared, Input, Output>(
  job: Job<Shared, Input, Output>,
  workers: readonly Worker[],
): Promise<void> {
  const { task, shared, inputs, onOutput } = job;
  const finished = new Map<number, Output>();
  let taken = 0;
  let delivered = 0;
  let failure: unknown;
  let wake = (): void => undefined;

  for (const worker of workers) {
    let inFlight = 0;
    const onMessage = (message: FromWorker): void => {
      if ("error" in message) failure ??= Object.assign(new Error(), message.error);
      if ("output" in message) {
        finished.set(message.index, message.output as Output);
        inFlight--;
      }
      // Near the end nothing is queued, because another thread may be free sooner.
      const wanted = (): number =>
        Math.min(INPUTS_IN_FLIGHT, Math.ceil((inputs.length - taken) / (workers.length + 1)));
      for (; !failure && inFlight < wanted(); inFlight++, taken++)
        worker.postMessage({ index: taken, input: inputs[taken] });
      wake();
    };
    worker.on("message", onMessage).on("error", (error) => {
      failure ??= error;
      wake();
    });
    worker.postMessage({ task, shared });
  }

  const run = await (await loadPortable(task))(shared, diskFiles);
  while (delivered < inputs.length) {
    if (taken < inputs.length) {
      const index = taken++;
      finished.set(index, (await run(inputs[index])).value);
      await new Promise((resolve) => setImmediate(resolve));
    } else if (!failure) {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
    if (failure) throw failure;
    for (; finished.has(delivered); finished.delete(delivered++))
      onOutput(finished.get(delivered) as Output, delivered);
  }
}

/** Shares a job among up to `jobs` threads, of which this one is the first. */
export function threadExecutor(jobs: number): Executor {
  return async (job) => {
    const threads = Math.min(jobs, job.inputs.length, Math.floor(job.estimatedSeconds / SECONDS_PER_THREAD));
    const workers = Array.from(
      { length: threads - 1 },
      () => new Worker(new URL("./worker.js", import.meta.url), { resourceLimits }),
    );
    try {
      await runJob(job, workers);
    } finally {
      for (const worker of workers) void worker.terminate();
    }
  };
}
