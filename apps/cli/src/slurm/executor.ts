import fs from "node:fs";
import path from "node:path";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { formatCount, InputError, plural } from "@rankscope/core";
import type { Cluster, Job } from "@rankscope/core/internal";
import { onFile, removeOnExit } from "@rankscope/core/node";
import { toSent } from "@rankscope/engine/node";
import { tell, warn } from "../terminal.js";
import { allocationLauncher } from "./allocation.js";
import { balance } from "./balance.js";
import { jobArrayLauncher } from "./job-array.js";
import type { Launch, Launcher } from "./launcher.js";
import { shardFile } from "./layout.js";
import { Mirror } from "./mirror.js";
import type { SlurmOptions } from "./options.js";
import { readRecords } from "./records.js";
import { errorOf, whyUnfinished, writeRound } from "./round.js";
import { discard, finishedShards, keepShardFolder, openShardFolder } from "./shard-folder.js";

/** Rounds in a row that finish no shard. Tasks that keep being pre-empted go on for as long as they get further. */
const MAX_FRUITLESS_ROUNDS = 3;
const FIRST_LOOK_MS = 100;
const SLOWEST_LOOK_MS = 2000;
/** Tasks are counted by the bytes of trace that they read, of which they take about so many a second. */
const BYTES_PER_SECOND = 400e6;
const INTERRUPTED = 130;

type AnyJob = Job<unknown, unknown, unknown>;

/** One job: rounds of tasks, until every shard has been handed on in order. */
class Pass {
  readonly folder: string;
  /** From the first launch to the first output. */
  startSeconds = Number.POSITIVE_INFINITY;
  private launched = Number.NEGATIVE_INFINITY;
  private delivered = 0;
  private stopRound?: () => void;

  constructor(
    private readonly job: AnyJob,
    parent: string,
    /** Whether it reads the trace, and not tables that are gone with this process. */
    readonly readsEvents: boolean,
  ) {
    this.folder = openShardFolder(parent, job);
  }

  get isDone(): boolean {
    return this.delivered === this.job.inputs.length;
  }

  async run(launcher: Launcher, askedTasks: number | undefined): Promise<void> {
    const bytesOf = (shard: number): number =>
      this.job.bytes?.[shard] ?? (BYTES_PER_SECOND * this.job.estimatedSeconds) / this.job.inputs.length;
    let missing = this.missing();
    const reused = this.job.inputs.length - missing.length;
    if (reused > 0) tell(`Reusing ${formatCount(reused)} of ${plural(this.job.inputs.length, "shard")}.`);
    for (let fruitless = 0; missing.length > 0; ) {
      const bytes = missing.reduce((sum, shard) => sum + bytesOf(shard), 0);
      const failure = await this.runRound(launcher, balance(missing, bytesOf, launcher.taskCount(bytes, askedTasks)));
      const left = this.missing();
      fruitless = left.length < missing.length ? 0 : fruitless + 1;
      missing = left;
      if (fruitless === MAX_FRUITLESS_ROUNDS) {
        throw new InputError(
          `--slurm: gave up after ${fruitless} tries, with ${plural(left.length, "shard")} left. ${failure}\n` +
            `The nodes must see the trace, ${path.dirname(this.folder)} (--slurm-dir), rankscope and Node at the same paths as here.`,
        );
      }
      if (left.length > 0) warn({ message: `Trying ${plural(left.length, "shard")} again. ${failure}` });
    }
    await this.deliver();
  }

  /** Cancels the tasks that are under way. */
  stop(): void {
    this.stopRound?.();
    this.stopRound = undefined;
  }

  /** Listing the folder also makes an NFS client forget which files it has found absent. */
  private missing(): number[] {
    const finished = new Set(finishedShards(this.folder).map((name) => Number.parseInt(name, 10)));
    return [...this.job.inputs.keys()].filter((shard) => !finished.has(shard));
  }

  private async deliver(): Promise<void> {
    for (; !this.isDone && fs.existsSync(shardFile(this.folder, this.delivered)); this.delivered++) {
      if (this.delivered === 0) this.startSeconds = (performance.now() - this.launched) / 1000;
      const [, output] = readRecords(shardFile(this.folder, this.delivered));
      this.job.onOutput(output, this.delivered);
      // Lets a Ctrl-C in.
      await setImmediate();
    }
  }

  /** Returns why the first task that left shards undone did so, if there is one. */
  private async runRound(launcher: Launcher, shares: readonly number[][]): Promise<string | undefined> {
    const round = onFile(this.folder, () => fs.mkdtempSync(path.join(this.folder, "round-")));
    // This also turns a signal into an exit, at which `stop` is called.
    const forget = removeOnExit(round);
    let launch: Launch | undefined;
    this.stopRound = () => {
      launch?.cancel();
      discard(round);
      if (!fs.existsSync(round)) forget();
    };
    try {
      onFile(this.folder, () => writeRound(round, this.job, shares));
      const started = launcher.launch(round, shares.length);
      launch = started;
      if (this.delivered === 0) this.launched = performance.now();
      tell(
        `${this.readsEvents ? "Reading" : "Analysing"} ${plural(shares.flat().length, "shard")} in ${plural(shares.length, "task")} of Slurm ${launch.name}.`,
      );
      for (let pause = FIRST_LOOK_MS; !this.isDone && (await started.isActive()); pause *= 1.1) {
        await sleep(Math.min(pause, SLOWEST_LOOK_MS));
        await this.deliver();
      }
      // The tasks have ended, or are about to and should not be booked as cancelled.
      launch = undefined;
      const missing = new Set(this.missing());
      const failed = [...shares.keys()].filter((task) => shares[task].some((shard) => missing.has(shard)));
      const final = failed.map((task) => errorOf(round, task)).find((error) => error?.isFinal);
      if (final) throw new InputError(final.message);
      if (failed.length === 0) return undefined;
      return `Task ${failed[0]} of ${started.name} failed: ${whyUnfinished(round, failed[0], started)}`;
    } finally {
      this.stop();
    }
  }
}

/** Flags that describe a new job mean one, even inside an allocation. */
async function chooseLauncher(options: SlurmOptions): Promise<Launcher> {
  const { slurmPartition: partition, slurmAccount: account, slurmTime: time, slurmOption: passed = [] } = options;
  const jobFlags = Object.entries({ partition, account, time }).flatMap(([name, value]) =>
    value === undefined ? [] : `--${name}=${value}`,
  );
  const isAllocated = process.env.SLURM_JOB_ID !== undefined && jobFlags.length === 0;
  return isAllocated ? allocationLauncher(passed) : jobArrayLauncher([...jobFlags, ...passed]);
}

/** Runs jobs as Slurm tasks that leave their outputs on the shared file system. */
export async function slurmCluster(options: SlurmOptions): Promise<Cluster> {
  const launcher = await chooseLauncher(options);
  const parent = path.resolve(options.slurmDir ?? ".");
  const mirror = new Mirror(parent);
  const passes: Pass[] = [];
  process.prependListener("exit", (code) => {
    for (const pass of passes) pass.stop();
    mirror.remove();
    // Ctrl-C is how `view` ends.
    const isOver = (code <= 1 || code === INTERRUPTED) && passes.every(({ isDone }) => isDone);
    let kept = 0;
    for (const { folder, readsEvents } of passes) {
      if (isOver || !readsEvents) discard(folder);
      else kept += keepShardFolder(folder);
    }
    if (kept > 0) tell(`Kept ${plural(kept, "finished shard")} for the next attempt, in ${parent}/.rankscope-*.`);
  });
  return {
    get startSeconds() {
      return options.slurmAll ? 0 : (passes.findLast(({ isDone }) => isDone)?.startSeconds ?? Number.POSITIVE_INFINITY);
    },
    async execute(job) {
      const shared = toSent(job.shared, (store) => mirror.update(store));
      const pass = new Pass({ ...job, shared } as AnyJob, parent, shared.store === undefined);
      passes.push(pass);
      await pass.run(launcher, options.slurmTasks);
      if (!pass.readsEvents) discard(pass.folder);
    },
  };
}
