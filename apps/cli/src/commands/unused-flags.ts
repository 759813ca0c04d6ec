import { InputError } from "@rankscope/core";
import { flagOf } from "@rankscope/core/internal";
import type { Command } from "commander";
import type { Flags } from "../flags.js";

const NARROWING = ["from", "to", "ranks", "within", "steps"];

/** The shared flags that mean nothing to a built-in command. A plugin's command may use any. */
const UNUSED: Readonly<Record<string, readonly string[]>> = {
  waits: ["productionSteps", "group"],
  hang: ["productionSteps", "group", "minShare"],
  ideal: ["productionSteps", "group", "minShare"],
  predict: ["minShare"],
  profile: ["productionSteps", "group"],
  balance: ["productionSteps"],
  messages: ["productionSteps", "group", "minShare"],
  phases: ["productionSteps", "group"],
  io: ["group"],
  devices: ["group"],
  compare: ["group"],
  overhead: ["productionSteps", "group"],
  placement: ["productionSteps", "group", "minShare"],
  graph: ["productionSteps", "group", "minShare"],
  jobs: [...NARROWING, "loop", "productionSteps", "group", "minShare"],
  convert: ["productionSteps", "group", "minShare"],
};

/** These look at the steps only to select some, or to weigh them. */
const WITHOUT_STEPS = "waits hang ideal predict profile balance messages io overhead placement graph convert".split(
  " ",
);

const INSTEAD: Readonly<Record<string, string>> = {
  productionSteps: " Leave the start-up out with --steps, or weigh it with summary, causes, predict, compare or scale.",
};

/** Leaves the flags that a command would ignore out of its help, and refuses them. */
export function refuseUnusedFlags(command: Command): void {
  const name = command.name();
  const unused = UNUSED[name] ?? [];
  for (const option of command.options) if (unused.includes(option.attributeName())) option.hideHelp();
  command.hook("preAction", () => {
    const flags: Flags = command.opts();
    const given = unused.find((flag) => flags[flag] !== undefined);
    if (given) throw new InputError(`${name} does not use ${flagOf(given)}.${INSTEAD[given] ?? " Leave it out."}`);
    const isForNothing = flags.steps === undefined && flags.productionSteps === undefined;
    if (flags.loop !== undefined && isForNothing && WITHOUT_STEPS.includes(name))
      throw new InputError(`${name} uses --loop only to tell which iterations --steps means. Give that too.`);
  });
}
