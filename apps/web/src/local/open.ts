import type { Ask } from "../connection.js";
import { type FromWorker, Remote } from "../explorer/channel.js";
import { Dispatcher } from "../explorer/dispatcher.js";
import type { Dropped } from "./files.js";
import type { Opened } from "./runs.js";

function startWorker(): Remote {
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  const remote = new Remote(
    (message) => worker.postMessage(message),
    () => worker.terminate(),
  );
  worker.onmessage = ({ data }: MessageEvent<FromWorker>) => remote.receive(data);
  worker.onerror = ({ message = "it could not be started" }) => remote.stop(`The page's worker failed: ${message}.`);
  return remote;
}

/** Opens the runs of some drops in workers of their own, so that closing frees all their memory. */
export async function openInWorkers(drops: readonly Dropped[][]): Promise<Opened & { ask: Ask; close(): void }> {
  const timelines = startWorker();
  const opened = (await timelines.answer("open", drops).catch((error) => {
    timelines.stop("Closed.");
    throw error;
  })) as Opened;
  const dispatcher = new Dispatcher(timelines, () => {
    const analyst = startWorker();
    // The requests that follow fail with it.
    analyst.answer("open", opened.drops).catch(() => undefined);
    return analyst;
  });
  return {
    ...opened,
    ask: ((method, request) => dispatcher.answer(method, request)) as Ask,
    close(): void {
      dispatcher.close();
      timelines.stop("Closed.");
    },
  };
}
