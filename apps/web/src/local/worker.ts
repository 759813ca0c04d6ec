// The entry point of a worker. It holds no state, because a browser may run it again when a chunk imports it.
import type { ToWorker } from "../explorer/channel.js";

self.onmessage = async ({ data }: MessageEvent<ToWorker>) => (await import("./backend.js")).handle(data);
