import { InputError } from "@rankscope/core";
import { parseOptions } from "@rankscope/core/internal";
import * as z from "zod";
import { addExamples, addFlags, type Flags } from "../flags.js";
import { type App, addRunFlags, startSession } from "../session.js";
import { tell } from "../terminal.js";
import { viewerFiles } from "../viewer/files.js";
import { addAnalysisFlags } from "../viewer/settings.js";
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
  await (await import("../viewer/serve.js")).serveRuns(app, inputs, flags, port);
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
