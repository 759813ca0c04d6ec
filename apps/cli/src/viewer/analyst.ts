// The second process of `rankscope view`, which runs analyses and replays. It is the same command line, started again.
import { fork } from "node:child_process";
import os from "node:os";
import { answerOver, type Backend, type FromWorker, Remote, type ToWorker } from "@rankscope/web/explorer";

const VARIABLE = "RANKSCOPE_VIEW_ANALYST";
/** Drawing goes first where cores are few. Much more would starve the analyses on a busy login node. */
const NICENESS = 5;

export const isAnalyst = process.env[VARIABLE] !== undefined && process.send !== undefined;

export function startAnalyst(): Remote {
  const child = fork(process.argv[1], process.argv.slice(2), {
    env: { ...process.env, [VARIABLE]: "1" },
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const end = (): void => void child.kill();
  const remote = new Remote((message) => child.send(message, () => undefined), end);
  process.once("exit", end);
  child.on("message", (message) => remote.receive(message as FromWorker));
  child.on("error", ({ message }) => remote.stop(`The process for analyses cannot be started: ${message}.`));
  child.on("exit", (code, signal) => {
    process.off("exit", end);
    const advice = signal ? " It may have run out of memory; --memory sets a limit." : "";
    remote.stop(`The process for analyses ended with ${signal ?? `code ${code}`}.${advice}`);
  });
  return remote;
}

export const toServer = (message: FromWorker): void => void process.send?.(message, undefined, {}, () => undefined);

/** Answers the server for as long as that lives. */
export function serveAnalyses(answer: Backend["answer"]): void {
  os.setPriority(Math.min(os.constants.priority.PRIORITY_LOW, os.getPriority() + NICENESS));
  process.on("disconnect", () => process.exit());
  process.on("message", async (message) => toServer(await answerOver(message as ToWorker, answer)));
}
