// What each stage of `summary` costs for one event of the long trace, on one thread.
import { COMMUNICATION, DELAY_COSTS, PROFILE, STEPS, WAIT_STATES } from "../../packages/core/dist/index.js";
import { EXTENTS, SEGMENTS } from "../../packages/core/dist/internal/index.js";
import { diagnosisPlugins as plugins, summary } from "../../packages/diagnose/dist/index.js";
import { DEPENDENCES } from "../../packages/engine/dist/index.js";
import { openRun } from "../../packages/formats/dist/node/index.js";
import { cProfile, printTable, runOnce, trace } from "../measure.mjs";

export default async function stages() {
  const anchor = trace("long");
  const costs = [["`c-profile`", runOnce(cProfile(anchor)).seconds]];
  let last = performance.now();
  const note = (stage) => {
    costs.push([stage, (performance.now() - last) / 1000]);
    last = performance.now();
  };

  const { locations } = await (await openRun(anchor, { jobs: 1, plugins })).get(EXTENTS);
  note("Decoding and the stack walk alone");
  const onProgress = (_, fraction) => fraction === 1 && note("The same with the collectors of `summary`");
  const run = await openRun(anchor, { jobs: 1, plugins, onProgress });
  const STAGES = {
    "Matching, the clock check and the steps": [PROFILE, COMMUNICATION, SEGMENTS, STEPS],
    Dependences: [DEPENDENCES],
    "Wait states": [WAIT_STATES],
    "Delay costs": [DELAY_COSTS],
  };
  for (const [stage, keys] of Object.entries(STAGES)) {
    await Promise.all(keys.map((key) => run.get(key)));
    note(stage);
  }
  await run.analyze(summary);
  note("The critical path, the findings, the ideal replay and that of one remedy");

  const events = locations.reduce((sum, { records }) => sum + records, 0);
  printTable(
    ["Stage", "Per event"],
    costs.map(([stage, seconds]) => [stage, `${((seconds / events) * 1e9).toFixed(0)} ns`]),
  );
}
