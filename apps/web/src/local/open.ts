import type { Ask } from "../connection.js";
import type { Dropped, FromWorker, ToWorker } from "./protocol.js";

/** Reads and analyses files in a worker of their own, so that closing it frees all their memory. */
export async function openInWorker(files: readonly Dropped[]): Promise<{ ask: Ask; close(): void }> {
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  const waiting = new Map<number, (message: Omit<FromWorker, "id">) => void>();
  let count = 0;
  worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
    waiting.get(data.id)?.(data);
    waiting.delete(data.id);
  };
  worker.onerror = ({ message = "it could not be started" }) => {
    for (const settle of waiting.values()) settle({ error: `The page's worker failed: ${message}.` });
  };
  const call = (method: string, request: unknown): Promise<unknown> =>
    new Promise((resolve, reject) => {
      waiting.set(++count, ({ value, error }) => (error === undefined ? resolve(value) : reject(new Error(error))));
      worker.postMessage({ id: count, method, request } satisfies ToWorker);
    });
  try {
    await call("open", files);
  } catch (error) {
    worker.terminate();
    throw error;
  }
  return { ask: call as Ask, close: () => worker.terminate() };
}
