// The entry point of the worker. It holds no state, because a browser may run it again when a chunk imports it.
import type { FromWorker, ToWorker } from "./protocol.js";

self.onmessage = async ({ data: { id, method, request } }: MessageEvent<ToWorker>) => {
  const reply = (message: FromWorker): void => self.postMessage(message);
  try {
    const { answer } = await import("./backend.js");
    reply({ id, value: await answer(method, request) });
  } catch (error) {
    reply({ id, error: (error as Error).message });
  }
};
