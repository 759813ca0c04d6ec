import os from "node:os";
import { parseOptions } from "@rankscope/core/internal";
import { bytes } from "@rankscope/core/schema";
import { Dispatcher, Explorer, type Progress, reportingTo } from "@rankscope/web/explorer";
import * as z from "zod";
import type { Flags } from "../flags.js";
import { type App, startSession } from "../session.js";
import { print, showProgress, tell } from "../terminal.js";
import { isAnalyst, serveAnalyses, startAnalyst, toServer } from "./analyst.js";
import { viewerFiles } from "./files.js";
import { openInputs } from "./inputs.js";
import { serveViewer } from "./server.js";
import { analysisSettings } from "./settings.js";

const FEW_CORES = 8;

/** The server and its analyst each get half of the memory, which is by default half of the limit. */
function ownMemory(flags: Flags): number {
  const limit = Math.min(os.totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const { memory = limit / 2 } = parseOptions(z.object({ memory: bytes().optional() }), flags);
  return Math.ceil(memory / 2);
}

/** Where cores are few, the analyst leaves one to the server and the browser. */
function ownJobs(): number | undefined {
  const cores = os.availableParallelism();
  return isAnalyst && cores <= FEW_CORES ? Math.max(1, cores - 1) : undefined;
}

export async function serveRuns(app: App, inputs: readonly string[], flags: Flags, port: number): Promise<void> {
  const explore = async (onProgress: (label: string, fraction: number) => void): Promise<Explorer> => {
    const settings = await analysisSettings(app, flags);
    const session = startSession(app, { ...flags, memory: ownMemory(flags), jobs: flags.jobs ?? ownJobs() });
    Object.assign(session.host, { onProgress });
    return new Explorer(await openInputs(app, session, inputs), settings);
  };
  if (isAnalyst) {
    let opened: Promise<Explorer> | undefined;
    return serveAnalyses(async (method, request) => {
      opened ??= explore(reportingTo(toServer));
      return (await opened).answer(method, request);
    });
  }

  const timelines = {
    progress: null as Progress | null,
    answer: (method: string, request: unknown) => explorer.answer(method, request),
  };
  const explorer = await explore((label, fraction) => {
    timelines.progress = fraction < 1 ? { label, fraction } : null;
    showProgress(label, fraction);
  });
  const dispatcher = new Dispatcher(timelines, startAnalyst);
  const server = await serveViewer({
    files: viewerFiles(),
    port,
    answer: (method, request) => dispatcher.answer(method, request),
  });
  print(`${server.address}\n`);
  tell(
    "Open this address in a browser; Ctrl-C stops the viewer. From another machine, first run there:\n" +
      `ssh -N -L ${server.port}:127.0.0.1:${server.port} ${os.hostname()}`,
  );
  await explorer.warmUp().catch((error) => {
    server.close();
    dispatcher.close();
    throw error;
  });
}
