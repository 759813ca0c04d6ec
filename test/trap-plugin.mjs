// A plugin that counts events, notes in the file `visits` who reads each location, and does what the file `trap` says.
import fs from "node:fs";
import { isMainThread } from "node:worker_threads";

const sleep = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);

function visit(location) {
  const reader = process.env.SLURMD_NODENAME ?? (isMainThread ? "main" : "worker");
  fs.appendFileSync("visits", `${location} ${reader}\n`);
  const { at, action, once } = fs.existsSync("trap") ? JSON.parse(fs.readFileSync("trap", "utf8")) : {};
  // Otherwise the main thread may be through before a worker has started.
  if (action === "await a worker" && !fs.readFileSync("visits", "utf8").includes("worker")) sleep(20);
  if (at !== location) return;
  if (once) fs.rmSync("trap");
  fs.writeFileSync("sprung", process.env.SLURM_JOB_ID);
  if (action === "kill") process.kill(process.pid, "SIGKILL");
  if (action === "hang") sleep(100_000);
  if (action === "throw") throw new Error("a faulty collector");
}

export default ({ portable, key, table }) => {
  const collector = portable(import.meta.url, "trap/count", () => {
    let events;
    return {
      begin(location) {
        events = 0;
        visit(location);
      },
      consume({ length }) {
        events += length;
      },
      end: () => ({ tables: {}, value: events }),
    };
  });
  const COUNTS = key("trap/counts");
  async function run([run]) {
    const rows = (await run.get(COUNTS)).values.map((events) => ({ events }));
    return { tables: [table("counts", "Counts", { events: "count" }, rows)] };
  }
  return {
    name: "trap",
    providers: [{ key: COUNTS, compute: (run) => run.collect(collector, null) }],
    analyses: [{ name: "count", description: "", needs: [COUNTS], run }],
  };
};
