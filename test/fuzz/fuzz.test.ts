// A damaged file gives a sound result or our own error. `npm run fuzz` tries 10,000 for each format, and
// RANKSCOPE_FUZZ_SEED is the first seed, so that a reported one can be run alone with RANKSCOPE_FUZZ=1.
// The first input of each kind of fault is saved in kept/, and tried in every later run.
import { isInputError } from "@rankscope/core";
import { seededRandom } from "@rankscope/core/testing";
import { afterAll, expect, test } from "vitest";
import { faultOfResult, faultOfText } from "./faults.js";
import { keep, keptInputs } from "./kept.js";
import { mutate } from "./mutate.js";
import { TARGETS } from "./targets.js";
import { startWatchdog } from "./watchdog.js";

const COUNT = Number(process.env.RANKSCOPE_FUZZ ?? 100);
const FIRST_SEED = Number(process.env.RANKSCOPE_FUZZ_SEED ?? 0);
/** One seed in so many changes a real file, in a run on demand. */
const RARITY = 23;

const watchdog = startWatchdog();
afterAll(watchdog.stop);

const faultOfError = (error) =>
  isInputError(error) ? faultOfText(error.message) : error.stack.split("\n", 3).join(" ");

test.each(keptInputs())("$name no longer fails", async ({ name, target, files, seed }) => {
  watchdog.watch(name);
  expect(await TARGETS[target].read(files, seed).then(faultOfResult, faultOfError)).toBeUndefined();
});

test.each(Object.keys(TARGETS))("%s", { timeout: 120_000 + 1000 * COUNT }, async (name) => {
  const { samples, rare, read } = TARGETS[name];
  watchdog.watch(`${name}, unchanged,`);
  const small = await Promise.all(await samples());
  const large = await Promise.all((process.env.RANKSCOPE_FUZZ && rare?.()) || []);
  for (const files of small) expect(faultOfResult(await read(files, 0))).toBeUndefined();

  /** The first seed of each kind of fault. */
  const faults = new Map<string, string>();
  let results = 0;
  for (let seed = FIRST_SEED; seed < FIRST_SEED + COUNT; seed++) {
    const random = seededRandom(seed);
    const choice = large.length > 0 && seed % RARITY === 0 ? large : small;
    const files = mutate(choice[Math.floor(random() * choice.length)], random);
    const input = { target: name, seed, isReal: choice === large, files };
    watchdog.watch(`${name}, seed ${seed},`, input);
    const fault = await read(files, seed).then((result) => {
      results++;
      return faultOfResult(result);
    }, faultOfError);
    const kind = fault?.replace(/-?[\d.]+(e[+-]?\d+)?/g, "0");
    if (fault && !faults.has(kind)) faults.set(kind, `seed ${seed}, kept as ${keep(input, fault)}: ${fault}`);
  }
  // A long run shows what it found at once, not only at its end.
  const tally = `${name}: ${results} results and ${COUNT - results} refusals`;
  if (process.env.RANKSCOPE_FUZZ) console.log([tally, ...faults.values()].join("\n  "));
  expect([...faults.values()]).toEqual([]);
  // Otherwise the changes would test only the recognition of the format.
  expect(results).toBeGreaterThanOrEqual(Math.floor(COUNT / 20));
});
