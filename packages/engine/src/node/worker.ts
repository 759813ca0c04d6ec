// The entry point of a worker thread.
import { type MessagePort, parentPort } from "node:worker_threads";
import type { TaskOutput } from "@rankscope/core/internal";
import { loadPortable } from "@rankscope/core/internal";
// Nearly every job needs these. Importing them here also keeps a bundler from putting them into a larger chunk.
import "../collectors/operations.js";
import "../collectors/profile.js";
import "../collectors/segments.js";
import "../scan/shard.js";
import { diskFiles } from "@rankscope/core/node";
import { beginWithSmallMemory } from "../kernels/memory.js";
import { freeAddressSpace } from "./address-space.js";
import type { FromWorker, ToWorker } from "./protocol.js";
import { receive } from "./receive.js";

if (Number.isFinite(freeAddressSpace())) beginWithSmallMemory();

const port = parentPort as MessagePort;
const reply = (message: FromWorker, transfer: readonly ArrayBufferLike[] = []): void =>
  port.postMessage(message, transfer as ArrayBuffer[]);

type Runner = (input: unknown) => Promise<TaskOutput<unknown>>;

/** By job. A task is set up when its first input comes, so that a failure is that input's answer. */
const jobs = new Map<number, { setUp(): Promise<Runner>; runner?: Promise<Runner> }>();
let queue = Promise.resolve();

async function handle(message: ToWorker): Promise<void> {
  const { job } = message;
  if ("task" in message)
    jobs.set(job, { setUp: async () => (await loadPortable(message.task))(receive(message.shared), diskFiles) });
  if ("hasEnded" in message) jobs.delete(job);
  const known = jobs.get(job);
  if (!("input" in message) || !known) return;
  const { index } = message;
  try {
    known.runner ??= known.setUp();
    const { value, transfer } = await (await known.runner)(message.input);
    reply({ job, index, output: value }, transfer);
  } catch (error) {
    const { name, message, stack } = error as Error;
    reply({ job, index, error: { name, message, stack } });
  }
}

port.on("message", (message: ToWorker) => {
  queue = queue.then(() => handle(message));
});
