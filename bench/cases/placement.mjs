// The search for a placement of 16,384 ranks, beside the C library reading the trace and `messages` counting its traffic.
import { execFileSync } from "node:child_process";
import { alternate, cProfile, printTable, rankscope, trace } from "../measure.mjs";

const MACHINES = [
  ["--ranks-per-node", "16"],
  ["--torus", "4x4x8x4x2"],
];

/** The searched placement's hop-bytes over those of block order. */
function againstBlock([program, ...args]) {
  const { placements } = JSON.parse(execFileSync(program, [...args, "--format", "json"], { encoding: "utf8" })).tables;
  const hopBytes = (name) => placements.find(({ placement }) => placement === name).hopBytes;
  return `${(100 * (1 - hopBytes("searched") / hopBytes("block"))).toFixed(0)}% fewer`;
}

export default async function placement() {
  const anchor = trace("wide");
  const cases = [
    { name: "c-profile", command: cProfile(anchor) },
    { name: "messages", command: rankscope("messages", anchor) },
    ...MACHINES.map((flags) => {
      const command = rankscope("placement", anchor, ...flags);
      return { name: `placement ${flags.join(" ")}`, command, saved: againstBlock(command) };
    }),
  ];
  const measured = alternate(cases.map(({ command }) => command));
  printTable(
    ["Wide trace", "Time", "Against c-profile", "Memory", "Hop-bytes against block order"],
    cases.map(({ name, saved = "" }, row) => [
      `\`${name}\``,
      `${measured[row].seconds.toFixed(2)} s`,
      (measured[row].seconds / measured[0].seconds).toFixed(2),
      `${measured[row].mebibytes.toFixed(0)} MiB`,
      saved,
    ]),
  );
}
