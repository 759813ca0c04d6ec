import os from "node:os";
import { InputError, parseOptions } from "@rankscope/core";
import type { Progress } from "@rankscope/web/explorer";
import * as z from "zod";
import { addExamples, addFlags, type Flags } from "../flags.js";
import { type App, addRunFlags, startSession } from "../session.js";
import { print, showProgress, tell } from "../terminal.js";
import { viewerFiles } from "../viewer/files.js";
import { openInputs } from "../viewer/inputs.js";
import { addAnalysisFlags, analysisSettings } from "../viewer/settings.js";
import type { CommandDefinition } from "./command.js";

const PORT = "expected a port from 0 to 65535.";

const viewFlags = z.object({
  port: z.int(PORT).min(0, PORT).max(65535, PORT).optional().describe("the port on localhost (default: a free one)"),
  export: z.string().meta({ placeholder: "DIR" }).optional().describe("write the viewer as static files, and stop"),
});

async function exportViewer(app: App, inputs: readonly string[], folder: string): Promise<void> {
  if (inputs.length > 0)
    throw new InputError('--export writes the viewer alone, without runs. "rankscope report" writes a run as a page.');
  await startSession(app, {}).host.outputs?.folder(folder, async (file) => {
    for (const [name, bytes] of viewerFiles()) await file(name, (sink) => sink(bytes));
  });
  tell(`Wrote ${folder}. Put it on any web server; it opens what is dropped on it, in the browser.`);
}

async function view(app: App, inputs: readonly string[], flags: Flags): Promise<void> {
  const { port = 0, export: folder } = parseOptions(viewFlags, flags);
  if (folder !== undefined) return exportViewer(app, inputs, folder);
  const settings = await analysisSettings(app, flags);
  let progress: Progress | null = null;
  const session = startSession(app, flags);
  // The page shows the progress too.
  Object.assign(session.host, {
    onProgress(label: string, fraction: number): void {
      progress = fraction < 1 ? { label, fraction } : null;
      showProgress(label, fraction);
    },
  });
  const runs = await openInputs(app, session, inputs);

  const [{ Explorer }, { serveViewer }] = await Promise.all([
    import("@rankscope/web/explorer"),
    import("../viewer/server.js"),
  ]);
  const explorer = new Explorer(runs, () => progress, settings);
  const server = await serveViewer({
    files: viewerFiles(),
    port,
    answer: (method, request) => explorer.answer(method, request),
  });
  print(`${server.address}\n`);
  tell(
    "Open this address in a browser; Ctrl-C stops the viewer. From another machine, first run there:\n" +
      `ssh -N -L ${server.port}:127.0.0.1:${server.port} ${os.hostname()}`,
  );
  await explorer.warmUp().catch((error) => {
    server.close();
    throw error;
  });
}

export const viewCommand: CommandDefinition = {
  name: "view",
  description: "explore the timeline and findings in a browser",
  setUp(command, app) {
    command.argument("[INPUT...]", "traces or profiles; without any, drop them on the page");
    addFlags(command, viewFlags);
    addAnalysisFlags(command);
    addRunFlags(command);
    addExamples(command, ["RUN", "BEFORE AFTER --port 8800", "--export viewer/"]);
    command.action((inputs: string[], flags: Flags) => view(app, inputs, flags));
  },
};
