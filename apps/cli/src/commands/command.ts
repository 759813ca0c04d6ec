import type { Command } from "commander";
import type { App } from "../session.js";

export interface CommandDefinition {
  readonly name: string;
  readonly description: string;
  /** Adds its arguments, flags, examples and action. Only the command that was asked for is set up. */
  setUp(command: Command, app: App): void;
}
