import { setImmediate } from "node:timers/promises";
import { type Executor, type Job, loadPortable } from "@rankscope/core/internal";
import { diskFiles } from "@rankscope/core/node";
import { type Sent, toSent } from "../jobs/tables.js";
import { type Client, Helper } from "./helper.js";
import type { FromWorker, ToWorker } from "./protocol.js";

/** A thread takes about this long to start and warm up, so it needs at least as much work. */
const SECONDS_PER_THREAD = 0.06;
/** One that is there already needs only this much. */
const SECONDS_PER_WARM_THREAD = 0.015;
/** One input in hand and more waiting, so that a helper is not idle while this thread does its own share. */
const INPUTS_IN_HAND = 3;

let jobsBegun = 0;

/** Hands out a job's inputs, and delivers the outputs in order. */
class Dispatch<Shared, Input, Output> implements Client {
  readonly id = jobsBegun++;
  readonly isSolo: boolean;
  private readonly finished = new Map<number, Output>();
  private taken = 0;
  private sent?: Sent;
  private failure?: unknown;
  private wake = (): void => undefined;

  constructor(
    private readonly job: Job<Shared, Input, Output>,
    private readonly threads: number,
  ) {
    this.isSolo = job.inputs.length === 1;
  }

  /** Near the end nothing is queued, because another thread may be free sooner. */
  wantedInHand(): number {
    return this.failure ? 0 : Math.min(INPUTS_IN_HAND, Math.ceil((this.job.inputs.length - this.taken) / this.threads));
  }

  setup(): ToWorker {
    this.sent ??= toSent(this.job.shared);
    return { job: this.id, task: this.job.task, shared: this.sent } as ToWorker;
  }

  next(): ToWorker {
    return { job: this.id, index: this.taken, input: this.job.inputs[this.taken++] };
  }

  receive(answer: FromWorker): void {
    if ("error" in answer) this.failure ??= Object.assign(new Error(), answer.error);
    else this.finished.set(answer.index, answer.output as Output);
    this.wake();
  }

  fail(error: unknown): void {
    this.failure ??= error;
    this.wake();
  }

  /** This thread takes whatever the helpers leave. */
  async complete(): Promise<void> {
    const { task, shared, inputs, onOutput } = this.job;
    const { finished } = this;
    const run = this.taken < inputs.length && (await (await loadPortable(task))(shared, diskFiles));
    for (let delivered = 0; delivered < inputs.length; ) {
      if (run && this.taken < inputs.length) {
        const index = this.taken++;
        finished.set(index, (await run(inputs[index])).value);
        await setImmediate();
      } else if (!this.failure && !finished.has(delivered)) await new Promise<void>((resolve) => (this.wake = resolve));
      if (this.failure) throw this.failure;
      for (; finished.has(delivered); finished.delete(delivered++))
        onOutput(finished.get(delivered) as Output, delivered);
    }
  }
}

/** Shares jobs among up to `jobs` threads. A job of one input goes to another thread, so that this one can go on. */
export function threadExecutor(jobs: number): Executor {
  let pool: Helper[] = [];
  return async (job) => {
    const helpersFor = (seconds: number): number =>
      Math.min(Math.floor(job.estimatedSeconds / seconds), Math.max(2, job.inputs.length)) - 1;
    pool = pool.filter(({ hasEnded }) => !hasEnded);
    const free = (): Helper[] => pool.filter(({ hasSolo }) => !hasSolo);
    while (free().length < helpersFor(SECONDS_PER_THREAD) && pool.length < jobs - 1) pool.push(new Helper());
    // A helper that is busy with a solo joins in when that is done.
    const later = job.inputs.length > 1 ? pool.filter(({ hasSolo }) => hasSolo) : [];
    const helpers = [...free(), ...later].slice(0, Math.max(0, helpersFor(SECONDS_PER_WARM_THREAD)));
    const dispatch = new Dispatch(job, helpers.length + 1);
    try {
      for (const helper of helpers) helper.join(dispatch);
      await dispatch.complete();
    } finally {
      // After a failure, no helper may be given more of it.
      dispatch.fail(new Error("The job has ended."));
      for (const helper of helpers) helper.leave(dispatch);
    }
  };
}
