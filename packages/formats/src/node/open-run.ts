import { type Host, type Plugin, type Run, readRun, type Settings } from "@rankscope/core";
import { type HostOptions, nodeHost } from "@rankscope/core/node";
import { formatsPlugin } from "../plugin.js";

export interface OpenRunOptions extends HostOptions {
  /** What provides the derived data that will be asked for, and any further readers. */
  readonly plugins?: readonly Plugin[];
  readonly settings?: Settings;
  /** Takes the place of the host's options, so that several runs can share one memory budget. */
  readonly host?: Host;
}

/** Opens a trace or profile of any format, by its file or by the folder that holds it. */
export async function openRun(path: string, options: OpenRunOptions = {}): Promise<Run> {
  const { plugins = [], settings, host = nodeHost(options) } = options;
  return readRun(path, { host, settings, plugins: [...new Set([formatsPlugin, ...plugins])] });
}
