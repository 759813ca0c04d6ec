import { InputError } from "@rankscope/core";
import { checkOutput } from "@rankscope/core/node";
import { checkName } from "../file-names.js";
import { addExamples, type Flags } from "../flags.js";
import { addRunFlags, startSession } from "../session.js";
import { tell, warn } from "../terminal.js";
import type { CommandDefinition } from "./command.js";

/** What each of our own exporters writes, and a name that suits it. */
const WRITTEN = new Map([
  ["chrome", ["json", "trace.json or trace.json.gz"]],
  ["folded", ["text", "stacks.txt"]],
  ["otf2", ["folder", "trace"]],
  ["parquet", ["folder", "tables"]],
]);

export const convertCommand: CommandDefinition = {
  name: "convert",
  description: "write a run, or a part of it, in another format",
  setUp(command, app) {
    const formats = app.plugins.flatMap(({ exporters = [] }) => exporters.map(({ name }) => name)).join(", ");
    command
      .argument("<INPUT>", "a trace or profile, or the folder that holds it")
      .option(
        "--to <FORMAT|TIME>",
        `the format (${formats}); give it again with a time to end there`,
        (text, earlier: string[] = []) => [...earlier, text],
      )
      .requiredOption("--output <PATH>", "the file or folder to write");
    addRunFlags(command);
    addExamples(command, [
      "RUN --to chrome --output trace.json",
      "RUN --to otf2 --from 1s --to 2s --ranks 0-3 --output cut",
    ]);
    command.action(async (input: string, flags: Flags) => {
      const { to = [], output } = flags as { to?: string[]; output: string };
      const isTime = (text: string): boolean => /^[\d.]/.test(text);
      const format = to.findLast((text) => !isTime(text));
      if (!format) throw new InputError(`convert needs --to FORMAT. The formats are: ${formats}.`);
      const [written, example] = WRITTEN.get(format.toLowerCase()) ?? [];
      if (written) checkName(output, written, `Choose a name such as ${example}.`);
      // No flag puts a folder in the place of a file, so none is advised.
      checkOutput(output, flags.force === true || written === "folder");
      const run = await startSession(app, { ...flags, to: to.findLast(isTime) }).open(input);
      if (run.trace && flags.strict) await run.corrected();
      await run.export(format, output);
      for (const warning of run.warnings) warn(warning);
      tell(`Wrote ${output}.`);
    });
  },
};
