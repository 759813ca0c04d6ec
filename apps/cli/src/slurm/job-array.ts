import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { InputError } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import { tell } from "../terminal.js";
import { askSlurm, type Launch, type Launcher, refusal, slurmEnvironment, TASK_COMMAND } from "./launcher.js";

const BYTES_PER_TASK = 256 << 20;
/** Sites commonly limit a user to a few hundred queued jobs. */
const DEFAULT_MAX_TASKS = 200;
/** Every question costs the controller a lock, so the pauses between them grow. */
const FIRST_POLL_MS = 2000;
const POLL_GROWTH = 1.5;
const SLOWEST_POLL_MS = 60_000;
/** A controller that is restarting gives no answer for a while. */
const MAX_UNANSWERED = 10;
const ENDED = /^(BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT)$/;
/** Reasons to be pending that pass by themselves. */
const USUAL_REASON = /^(None|Priority|Resources|BeginTime|JobArrayTaskLimit|Prolog|Cleaning)$/;

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** The log is opened by the shell, because Slurm would expand a "%" in the path. */
function batchScript(round: string): string {
  return [
    "#!/bin/sh",
    "task=$SLURM_ARRAY_TASK_ID",
    `exec ${[...TASK_COMMAND, round].map(quoted).join(" ")} "$task" >${quoted(round)}/"$task".log 2>&1`,
    "",
  ].join("\n");
}

class JobArray implements Launch {
  readonly name: string;
  private readonly states = new Map<number, string>();
  private readonly toldReasons = new Set<string>();
  private pause = FIRST_POLL_MS;
  private nextPoll = Date.now() + FIRST_POLL_MS;
  private unanswered = 0;

  /** `cluster` holds the flag that leads to the job's cluster, if that is not this one. */
  constructor(
    private readonly id: string,
    private readonly cluster: readonly string[],
  ) {
    this.name = `job ${id}`;
  }

  async isActive(): Promise<boolean> {
    if (Date.now() < this.nextPoll) return true;
    const rows = await this.poll();
    this.pause = Math.min(SLOWEST_POLL_MS, this.pause * POLL_GROWTH);
    this.nextPoll = Date.now() + this.pause;
    for (const [task, state, reason] of rows ?? []) {
      this.states.set(Number(task), state);
      if (state !== "PENDING" || USUAL_REASON.test(reason) || this.toldReasons.has(reason)) continue;
      this.toldReasons.add(reason);
      tell(`Slurm ${this.name} is waiting: ${reason}. Ctrl-C cancels it.`);
    }
    return rows?.some(([, state]) => !ENDED.test(state)) ?? true;
  }

  fateOf(task: number): string | undefined {
    const state = this.states.get(task);
    return state && ENDED.test(state) ? state : undefined;
  }

  cancel(): void {
    spawnSync("scancel", [...this.cluster, this.id], { env: slurmEnvironment(), stdio: "ignore" });
  }

  /** Each task's number, state and reason, or undefined if Slurm did not answer. */
  private async poll(): Promise<string[][] | undefined> {
    const flags = [...this.cluster, `--jobs=${this.id}`, "--array", "--states=all", "--noheader", "--format=%K|%T|%r"];
    try {
      const lines = (await askSlurm("squeue", flags)).split("\n");
      this.unanswered = 0;
      return lines.map((line) => line.trim().split("|")).filter((fields) => fields.length >= 3);
    } catch (error) {
      // Slurm forgets a job some minutes after its end.
      if (/invalid job id/i.test(messageOf(error))) return [];
      if (++this.unanswered > MAX_UNANSWERED) throw error;
      return undefined;
    }
  }
}

/** The most tasks that an array may have on this cluster. */
export function arrayLimit(config: string): number {
  const limits = [/^MaxArraySize\s*=\s*(\d+)/m, /^SchedulerParameters\b.*\bmax_array_tasks=(\d+)/m];
  return Math.min(...limits.map((limit) => Number(limit.exec(config)?.[1] ?? Number.POSITIVE_INFINITY)));
}

/** Submits tasks with sbatch, which is also given `flags`. */
export async function jobArrayLauncher(flags: readonly string[]): Promise<Launcher> {
  const elsewhere = flags.filter((flag) => /^(--clusters?=|-M)/.test(flag));
  const limit = arrayLimit(await askSlurm("scontrol", [...elsewhere, "show", "config"]));
  if (limit === 0) {
    throw new InputError("--slurm: this cluster allows no job arrays. Run the command inside an allocation (salloc).");
  }
  return {
    taskCount: (bytes, asked = Math.min(DEFAULT_MAX_TASKS, Math.ceil(bytes / BYTES_PER_TASK))) =>
      Math.max(1, Math.min(asked, limit)),
    launch(round, tasks) {
      const env = slurmEnvironment();
      const name = `rankscope-${randomUUID().slice(0, 8)}`;
      const ours = ["--parsable", `--array=0-${tasks - 1}`, "--ntasks=1", "--output=/dev/null", "--error=/dev/null"];
      const { status, signal, stdout, stderr, error } = spawnSync("sbatch", [`--job-name=${name}`, ...flags, ...ours], {
        env,
        input: batchScript(round),
        encoding: "utf8",
      });
      // After a Ctrl-C or a time-out, the job may exist although sbatch never said so.
      if (signal || /timed out/i.test(stderr ?? "")) spawnSync("scancel", [...elsewhere, `--name=${name}`], { env });
      const [, id, cluster] = (status === 0 && /^(\d+)(?:;(\S+))?\s*$/m.exec(stdout)) || [];
      if (!id) throw refusal("sbatch", error, stderr);
      return new JobArray(id, cluster && elsewhere.length > 0 ? [`--clusters=${cluster}`] : []);
    },
  };
}
