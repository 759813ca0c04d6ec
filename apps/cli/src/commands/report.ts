import { outputsOf } from "@rankscope/core/internal";
import { checkOutput } from "@rankscope/core/node";
import { writeNamedFile } from "@rankscope/formats/node";
import { checkName } from "../file-names.js";
import { addExamples, type Flags } from "../flags.js";
import { type App, addRunFlags, startSession } from "../session.js";
import { showProgress, tell, warn } from "../terminal.js";
import { openInputs } from "../viewer/inputs.js";
import { addAnalysisFlags, analysisSettings, checkAnalysisName } from "../viewer/settings.js";
import type { CommandDefinition } from "./command.js";

const NAME_ADVICE =
  'Name it FILE.html. A browser prints it as PDF, and "rankscope summary RUN --format markdown" suits a pull request.';

async function writeReport(app: App, inputs: readonly string[], flags: Flags): Promise<void> {
  const { output, skip = [] } = flags as { output: string; skip?: string[] };
  for (const name of skip) checkAnalysisName("--skip", name, app);
  const settings = await analysisSettings(app, flags);
  checkName(output, "html", NAME_ADVICE);
  checkOutput(output, flags.force === true);
  const session = startSession(app, flags);
  const runs = await openInputs(app, session, inputs);

  const { renderReport } = await import("@rankscope/report/html");
  let steps = 0;
  const { html, failures } = await renderReport(runs, {
    skip,
    withSource: flags.withSource === true,
    ...settings,
    onStep: (name) => showProgress(`Running ${name}`, steps++ / ((app.analyses.length + 1) * runs.length)),
  });
  for (const run of runs) run.refuseRepairsIfStrict();
  for (const { path, warnings } of runs) {
    for (const { message } of warnings) warn({ message: runs.length > 1 ? `${path}: ${message}` : message });
  }
  for (const { analysis, message } of failures) warn({ message: `The analysis ${analysis} failed: ${message}` });
  await writeNamedFile(outputsOf(session.host), output, (sink) => sink(html));
  tell(`Wrote ${output}.`);
}

export const reportCommand: CommandDefinition = {
  name: "report",
  description: "write every analysis as one HTML file, with charts",
  setUp(command, app) {
    command
      .argument("<INPUT...>", "traces or profiles, or the folders that hold them")
      .option("--output <FILE>", "the file to write", "report.html")
      .option("--with-source", "include the source lines around each finding")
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
