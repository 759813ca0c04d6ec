import { InputError } from "@rankscope/core";
import { checkOutput } from "@rankscope/core/node";
import { addExamples, type Flags } from "../flags.js";
import { type App, addRunFlags, startSession } from "../session.js";
import { showProgress, tell, warn } from "../terminal.js";
import { openInputs } from "../viewer/inputs.js";
import { addAnalysisFlags, analysisSettings, checkAnalysisName } from "../viewer/settings.js";
import type { CommandDefinition } from "./command.js";

const OTHER_FORMAT = /\.(md|pdf|txt|json|csv|svg|png)$/i;

async function writeReport(app: App, inputs: readonly string[], flags: Flags): Promise<void> {
  const { output, skip = [] } = flags as { output: string; skip?: string[] };
  for (const name of skip) checkAnalysisName("--skip", name, app);
  const settings = await analysisSettings(app, flags);
  if (OTHER_FORMAT.test(output)) {
    throw new InputError(
      `--output: the report is HTML, so name it FILE.html. A browser prints it as PDF, and "rankscope summary RUN --format markdown" suits a pull request.`,
    );
  }
  checkOutput(output, flags.force === true);
  const session = startSession(app, flags);
  const runs = await openInputs(app, session, inputs);

  const { renderReport } = await import("@rankscope/report/html");
  let steps = 0;
  const { html, failures } = await renderReport(runs, {
    skip,
    ...settings,
    onStep: (name) => showProgress(`Running ${name}`, steps++ / ((app.analyses.length + 1) * runs.length)),
  });
  for (const run of runs) run.refuseRepairsIfStrict();
  for (const { path, warnings } of runs) {
    for (const { message } of warnings) warn({ message: runs.length > 1 ? `${path}: ${message}` : message });
  }
  for (const { analysis, message } of failures) warn({ message: `The analysis ${analysis} failed: ${message}` });
  await session.host.outputs?.file(output, (sink) => sink(html));
  tell(`Wrote ${output}.`);
}

export const reportCommand: CommandDefinition = {
  name: "report",
  description: "write every analysis as one HTML file, with charts",
  setUp(command, app) {
    command
      .argument("<INPUT...>", "traces or profiles, or the folders that hold them")
      .option("--output <FILE>", "the file to write", "report.html")
      .option("--skip <NAMES>", "analyses to leave out, as in graph,predict", (text, earlier: string[] = []) => [
        ...earlier,
        ...text.split(",").map((name) => name.trim()),
      ]);
    addAnalysisFlags(command);
    addRunFlags(command);
    addExamples(command, [
      "RUN --output report.html",
      "BEFORE AFTER --output change.html",
      "p4 p8 p16 p32 p64 --set scale.at=256,1024",
    ]);
    command.action((inputs: string[], flags: Flags) => writeReport(app, inputs, flags));
  },
};
