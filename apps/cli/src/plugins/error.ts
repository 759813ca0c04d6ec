import { messageOf } from "@rankscope/core/internal";

/** A user's plugin threw. The message is the plugin's own, because `summary` and `report` name the analysis. */
export class PluginError extends Error {
  constructor(
    readonly plugin: string,
    cause: unknown,
  ) {
    super(messageOf(cause), { cause });
  }
}
