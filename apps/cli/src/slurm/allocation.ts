import { spawn } from "node:child_process";
import { type Launcher, refusal, TASK_COMMAND } from "./launcher.js";

/** The tasks that an allocation was made for, or else its CPUs, which Slurm lists as in "72(x2),36". */
export function allocationSize({ SLURM_NTASKS, SLURM_JOB_CPUS_PER_NODE = "1" }: NodeJS.ProcessEnv): number {
  const groups = [...SLURM_JOB_CPUS_PER_NODE.matchAll(/(\d+)(?:\(x(\d+)\))?/g)];
  return Number(SLURM_NTASKS) || groups.reduce((sum, [, cpus, nodes = 1]) => sum + Number(cpus) * Number(nodes), 0);
}

/** Starts tasks with srun, which is also given `flags`, in the allocation that this process runs in. */
export function allocationLauncher(flags: readonly string[]): Launcher {
  const size = allocationSize(process.env);
  return {
    taskCount: (_, asked = size) => Math.max(1, Math.min(asked, size)),
    launch(round, tasks) {
      const nodes = Math.min(tasks, Number(process.env.SLURM_JOB_NUM_NODES ?? 1));
      const ours = [
        `--ntasks=${tasks}`,
        `--nodes=${nodes}`,
        // A task is one thread, whatever the allocation was made for.
        "--cpus-per-task=1",
        // The step that runs this process, such as a shell, may hold the same CPUs.
        "--overlap",
        // One task's death, or its early end, must not take the others along.
        "--kill-on-bad-exit=0",
        "--wait=0",
        "--mpi=none",
      ];
      const srun = spawn("srun", ["--job-name=rankscope", ...ours, ...flags, ...TASK_COMMAND, round], {
        stdio: ["ignore", "ignore", "pipe"],
      });
      let said = "";
      let isRunning = true;
      let failure: Error | undefined;
      srun.stderr.setEncoding("utf8").on("data", (text: string) => {
        said = (said + text).slice(-2000);
      });
      srun.on("error", (error) => {
        failure = refusal("srun", error, null);
      });
      srun.on("close", () => {
        isRunning = false;
      });
      return {
        name: `allocation ${process.env.SLURM_JOB_ID}`,
        isActive: () => (failure ? Promise.reject(failure) : Promise.resolve(isRunning)),
        fateOf: () => said.trim().split("\n").slice(-3).join("\n") || undefined,
        cancel: () => void srun.kill("SIGTERM"),
      };
    },
  };
}
