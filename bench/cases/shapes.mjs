// `summary` on programs of other shapes than the halo exchange, each of 30 million events and with no collective.
import { besideC, rankscope, trace } from "../measure.mjs";

const SHAPES = {
  ring: "a ring of 64 ranks",
  pipeline: "a pipeline of 256 ranks",
  master: "a master with 127 workers",
  random: "1,000 ranks with random partners",
};

export default async function shapes() {
  for (const [name, title] of Object.entries(SHAPES)) {
    const anchor = trace(name);
    besideC(title, anchor, { summary: rankscope("summary", anchor) });
  }
}
