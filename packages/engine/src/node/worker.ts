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
import type { FromWorker, ToWorker } from "./protocol.js";

const port = parentPort as MessagePort;
const reply = (message: FromWorker, transfer: readonly ArrayBufferLike[] = []): void =>
  port.postMessage(message, transfer as ArrayBuffer[]);

let run: (input: unknown) => Promise<TaskOutput<unknown>>;
let queue = Promise.resolve();

async function handle(message: ToWorker): Promise<void> {
  if ("task" in message) {
    run = await (await loadPortable(message.task))(message.shared, diskFiles);
    reply({ isReady: true });
    return;
  }
  const { value, transfer } = await run(message.input);
  reply({ index: message.index, output: value }, transfer);
}

port.on("message", (message: ToWorker) => {
  queue = queue
    .then(() => handle(message))
    .catch(({ name, message, stack }: Error) => reply({ error: { name, message, stack } }));
});
