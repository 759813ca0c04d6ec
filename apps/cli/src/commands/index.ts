import type { CommandDefinition } from "./command.js";
import { convertCommand } from "./convert.js";
import { recordCommand } from "./record.js";
import { reportCommand } from "./report.js";
import { viewCommand } from "./view.js";

/** The commands that are not analyses. */
export const OTHER_COMMANDS: readonly CommandDefinition[] = [recordCommand, reportCommand, viewCommand, convertCommand];
