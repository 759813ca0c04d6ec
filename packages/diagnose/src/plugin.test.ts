import { defineAnalysis } from "@rankscope/core";
import { runFromDiagram } from "@rankscope/core/testing";
import { causes as plainCauses, waits } from "@rankscope/imbalance";
import { expect, test } from "vitest";
import { causes, diagnosisPlugins, summary } from "./index.js";

const UNEVEN = "rank 0 (ffffffB)\nrank 1 (ffBBBBB)";
const imbalance = { id: "load-imbalance", ranks: [0], gainSeconds: 2 };

test("an analysis needs no plugin, and gives the same with them", async () => {
  expect((await runFromDiagram(UNEVEN).analyze(summary)).findings[0]).toMatchObject(imbalance);
  expect((await runFromDiagram(UNEVEN).analyze(causes)).findings[0]).toMatchObject(imbalance);
  expect((await runFromDiagram(UNEVEN).analyze(waits)).findings[0]).toMatchObject({ seconds: 4 });
  expect(await runFromDiagram(UNEVEN, { plugins: diagnosisPlugins }).analyze(summary)).toEqual(
    await runFromDiagram(UNEVEN).analyze(summary),
  );
});

test("an earlier analysis without the steps does not change the summary", async () => {
  const steps = `rank 0 (ggggggB${"fffA".repeat(12)})\nrank 1 (BBBBBBB${"fAAA".repeat(12)})`;
  const run = runFromDiagram(steps);
  await run.analyze(plainCauses);
  expect(await run.analyze(summary)).toEqual(await runFromDiagram(steps).analyze(summary));
});

test("a plugin's findings reach the summary, ranked by their seconds", async () => {
  const finding = (id, seconds) => ({ id, title: "Seen.", advice: "Look.", seconds });
  const mine = defineAnalysis({
    name: "mine",
    description: "two findings",
    run: async () => ({ tables: [], findings: [finding("small", 0.1), finding("large", 15)] }),
  });
  const run = runFromDiagram(UNEVEN, { plugins: [{ name: "mine", analyses: [mine] }] });
  const ids = (await run.analyze(summary)).findings.map(({ id }) => id);
  expect(ids.filter((id) => ["large", "load-imbalance", "small"].includes(id))).toEqual([
    "large",
    "load-imbalance",
    "small",
  ]);
});
