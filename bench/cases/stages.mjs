// What each stage of `summary` costs for one event of the long trace, on one thread.
import { COMMUNICATION, PROFILE, STEPS, WAIT_STATES } from "../../packages/core/dist/index.js";
import { EXTENTS, SEGMENTS } from "../../packages/core/dist/internal/index.js";
import { openRun } from "../../packages/formats/dist/node/index.js";
import { idealPlugin } from "../../packages/ideal/dist/index.js";
import { remedyGain } from "../../packages/ideal/dist/internal/index.js";
import { imbalancePlugin } from "../../packages/imbalance/dist/index.js";
import { metricsPlugin } from "../../packages/metrics/dist/index.js";
import { cProfile, printTable, runOnce, trace } from "../measure.mjs";

const plugins = [metricsPlugin, imbalancePlugin, idealPlugin];
const analyses = plugins.flatMap((plugin) => plugin.analyses);

export default async function stages() {
  const anchor = trace("long");
  const costs = [["`c-profile`", runOnce(cProfile(anchor)).seconds]];
  let last = performance.now();
  const note = (stage) => {
    costs.push([stage, (performance.now() - last) / 1000]);
    last = performance.now();
  };

  const { locations } = await (await openRun(anchor, { jobs: 1, plugins })).get(EXTENTS);
  note("Stage 1: decoding and the stack walk");
  const onProgress = (_, fraction) => fraction === 1 && note("Stage 1 with all collectors");
  const run = await openRun(anchor, { jobs: 1, plugins, onProgress });
  const partOfSummary = (name) =>
    analyses.find((analysis) => analysis.name === name).run([run], {}, { isSummary: true });
  await Promise.all([PROFILE, COMMUNICATION, SEGMENTS, STEPS].map((key) => run.get(key)));
  note("Matching, the clock check and the steps");
  await run.get(WAIT_STATES);
  note("Wait states");
  const { findings } = await partOfSummary("causes");
  note("Delay costs, the critical path and findings");
  await partOfSummary("ideal");
  note("The dependence graph and the ideal replay");
  await remedyGain(run, findings[0].remedy);
  note("The replay of one remedy");

  const events = locations.reduce((sum, { records }) => sum + records, 0);
  printTable(
    ["Stage", "Per event"],
    costs.map(([stage, seconds]) => [stage, `${((seconds / events) * 1e9).toFixed(0)} ns`]),
  );
}
