import type { CommandDefinition } from "./command.js";
import { convertCommand } from "./convert.js";

/** The commands that are not analyses. */
export const OTHER_COMMANDS: readonly CommandDefinition[] = [convertCommand];
