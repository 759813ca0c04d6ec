// One summary of a billion events.
import { cProfile, printRatios, rankscope, runOnce, trace } from "../measure.mjs";

export default async function billion() {
  const anchor = trace("billion");
  const commands = [cProfile(anchor), rankscope("summary", anchor)];
  printRatios("billion", ["summary"], commands.map(runOnce));
}
