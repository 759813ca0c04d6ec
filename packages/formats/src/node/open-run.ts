import type { Host, Plugin, Run, Settings } from "@rankscope/core";
import { type HostOptions, nodeHost } from "@rankscope/core/node";
import { readRunOrArchive } from "../archive/index.js";
import { formatsPlugin } from "../plugin.js";

export interface OpenRunOptions extends HostOptions {
  /** What provides the derived data that will be asked for, and any further readers. */
  readonly plugins?: readonly Plugin[];
  readonly settings?: Settings;
  /** Takes the place of the host's options, so that several runs can share one memory budget. */
  readonly host?: Host;
}

/** Opens a trace or profile of any format, by its file, by the folder that holds it, or by a tar or zip of that. */
export async function openRun(path: string, options: OpenRunOptions = {}): Promise<Run> {
  const { plugins = [], settings, host = nodeHost(options) } = options;
  return readRunOrArchive(
    path,
    { host, settings, plugins: [...new Set([formatsPlugin, ...plugins])] },
    options.scratch,
  );
}
