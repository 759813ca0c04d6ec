import type { Host, Plugin, Run, Settings } from "@rankscope/core";
import { checkRules, type OptionRules, RULES, SETTINGS_RULES } from "@rankscope/core/internal";
import type { OpenOptions } from "@rankscope/engine";
import { type HostOptions, nodeHost } from "@rankscope/engine/node";
import { pathsOfRuns, readRunOrArchive } from "../archive/index.js";
import { formatsPlugin } from "../plugin.js";

export interface OpenRunOptions extends HostOptions {
  /** What provides the derived data that will be asked for, and any further readers. */
  readonly plugins?: readonly Plugin[];
  readonly settings?: Settings;
  /** Takes the place of the host's options, so that several runs can share one memory budget. */
  readonly host?: Host;
}

const OPTION_RULES: OptionRules<OpenRunOptions> = {
  plugins: RULES.list,
  settings: RULES.object,
  host: RULES.object,
  jobs: RULES.count,
  memory: RULES.bytes,
  scratch: RULES.text,
  force: RULES.flag,
  onProgress: RULES.function,
  onPass: RULES.function,
  cluster: RULES.object,
};

function withDefaults(options: OpenRunOptions): OpenOptions {
  checkRules("openRun", options, OPTION_RULES);
  checkRules("settings", options.settings ?? {}, SETTINGS_RULES);
  const { plugins = [], settings, host = nodeHost(options) } = options;
  return { host, settings, plugins: [...new Set([formatsPlugin, ...plugins])] };
}

/** Opens a trace or profile of any format, by its file, by the folder that holds it, or by a tar or zip of that. */
export async function openRun(path: string, options: OpenRunOptions = {}): Promise<Run> {
  return readRunOrArchive(path, withDefaults(options), options.scratch);
}

/** A path for `openRun` to each run in a folder or archive. With the same `host`, an archive is unpacked once. */
export async function listRuns(path: string, options: OpenRunOptions = {}): Promise<string[]> {
  return pathsOfRuns(path, withDefaults(options), options.scratch);
}
