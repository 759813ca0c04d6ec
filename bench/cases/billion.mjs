// One summary of a billion events within 4 GiB.
import { cProfile, printRatios, rankscope, runOnce, trace } from "../measure.mjs";

export default async function billion() {
  const anchor = trace("billion");
  const commands = [cProfile(anchor), rankscope("summary", "--memory", "4GiB", anchor)];
  printRatios("billion", ["summary --memory 4GiB"], commands.map(runOnce));
}
