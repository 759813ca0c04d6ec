// What the tests of the report and the viewer share.
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { runFromPrograms } from "@rankscope/core/testing";
import { nodeHost } from "@rankscope/engine/node";
import { formatsPlugin } from "@rankscope/formats";
import { onTestFinished } from "vitest";
import { main, root, temporaryFolder } from "./support.js";

/** The sample's solver with its exchange made non-blocking. */
export const fixedSample = path.join(root, "examples/recordings/poisson-overlap-8");

export const AWKWARD_NAMES = ['</script><img src=x onerror="alert(1)">', "operator<<", "=cmd()"];

/** The folder of a trace in which rank 0 holds up rank 1, in regions with those names. */
export async function awkwardTrace() {
  const step = (rank) => [
    ...AWKWARD_NAMES.map((compute, index) => ({ compute, seconds: rank === 0 && index === 0 ? 5 : 1 })),
    { collective: "Barrier" },
  ];
  const programs = [0, 1].map((rank) => [...step(rank), ...step(rank), ...step(rank)]);
  return writtenTrace(programs, "awkward");
}

/** The folder of a trace of some programs, one for each rank. */
export async function writtenTrace(programs, name) {
  const folder = path.join(temporaryFolder(), name);
  await runFromPrograms(programs, { host: nodeHost({ jobs: 1 }), plugins: [formatsPlugin] }).export("otf2", folder);
  return folder;
}

/** Runs `rankscope view` until the present test ends. */
export async function startViewer(...args) {
  const server = spawn(process.execPath, [main, "view", ...args], { stdio: ["ignore", "pipe", "ignore"] });
  const stop = () => void server.kill();
  onTestFinished(stop);
  const [line] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
  return { address: new URL(String(line).trim()), stop };
}
