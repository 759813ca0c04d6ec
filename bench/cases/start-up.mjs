// How long the CLI takes to answer at all, beside Node doing nothing.
import { alternate, printTable, rankscope } from "../measure.mjs";

export default async function startUp() {
  const commands = { "node -e 0": [process.execPath, "-e", "0"], "rankscope --help": rankscope("--help") };
  const measured = alternate(Object.values(commands), 21);
  printTable(
    ["Command", "Time"],
    Object.keys(commands).map((name, row) => [`\`${name}\``, `${(measured[row].seconds * 1000).toFixed(0)} ms`]),
  );
}
