import type { Run } from "@rankscope/core";
import { Store } from "@rankscope/core/internal";
import { diagnosisPlugins } from "@rankscope/diagnose";
import { formatsPlugin } from "@rankscope/formats";
import { scalingPlugin } from "@rankscope/scaling";
import { answerOver, Explorer, type FromWorker, reportingTo, type ToWorker } from "../explorer/index.js";
import type { Dropped } from "./files.js";
import { type Opened, openDrop } from "./runs.js";

const plugins = [formatsPlugin, ...diagnosisPlugins, scalingPlugin];

const send = (message: FromWorker): void => self.postMessage(message);
let onOpen: (opened: Promise<Explorer>) => void;
/** A request may overtake the files while this module loads. */
const explorer = new Promise<Explorer>((resolve) => {
  onOpen = resolve;
});

async function open(given: readonly Dropped[][]): Promise<Opened & { runs: Run[] }> {
  const host = { store: new Store(), onProgress: reportingTo(send) };
  const drops = [];
  for (const dropped of given) drops.push(await openDrop(dropped, plugins, host));
  return {
    runs: drops.flatMap(({ runs }) => runs),
    drops: drops.map(({ dropped }) => dropped),
    problems: drops.at(-1)?.problems ?? [],
  };
}

/** The method "open" takes the files of each drop; the others are those of an Explorer. */
async function answer(method: string, request: unknown): Promise<unknown> {
  if (method !== "open") return (await explorer).answer(method, request);
  const opening = open(request as Dropped[][]);
  onOpen(opening.then(({ runs }) => new Explorer(runs)));
  const [{ drops, problems }] = await Promise.all([opening, explorer]);
  return { drops, problems };
}

/** Does a server's job for dropped files. */
export async function handle(message: ToWorker): Promise<void> {
  send(await answerOver(message, answer));
}
