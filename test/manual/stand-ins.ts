// What stands in for the user's own files and programs, which the manual's examples name.
import fs from "node:fs";
import path from "node:path";
import { codeBlocks } from "../markdown.js";
import { writeRingTrace } from "../ring-trace.js";
import { root, sample, shared } from "../support.js";
import { fixedSample } from "../viewing.js";

/** Every capital word is a run: RUN-16 has 16 ranks, AFTER and NEW are the sample once fixed, and the rest the sample. */
export async function addRuns(cwd, script) {
  const names = script.replace(/#.*/g, "").match(/(?<!--(output|write) )(?<=[ $])[A-Z]{3,}(-\d+)?(?=\s)/g);
  for (const name of new Set(names)) {
    const [target, ranks] = [path.join(cwd, name), Number(/^RUN-(\d+)$/.exec(name)?.[1])];
    if (ranks) await writeRingTrace(target, { ranks, steps: 10, delayedRank: 1 });
    else fs.cpSync(/^(AFTER|NEW)/.test(name) ? fixedSample : sample, target, { recursive: true });
  }
}

const perfOutput = path.join(root, "test/fuzz/samples/perf-stat/plain.txt");

/** By page: `files` to write, `copies` of files, `programs` as shell scripts, and what else it `needs`. */
export const STAND_INS = {
  "docs/counters.md": {
    needs: ["shared"],
    files: { "node.json": codeBlocks("docs/formats.md", "json")[0] },
    copies: {
      "profile.cubex": shared("corpus/cubex/blast-64-bluegene/profile.cubex"),
      smt1: perfOutput,
      smt2: perfOutput,
      smt4: perfOutput,
    },
  },
  "docs/gpu.md": {
    needs: ["shared"],
    copies: { "pytorch-trace": shared("corpus/chrome/pytorch-gpu-idle"), "four-ranks": shared("faults/gpu/straggler") },
  },
  "docs/scaling.md": {
    needs: ["shared"],
    copies: {
      "poisson-runs": shared("simulated/scaling/poisson-serial"),
      "transpose-runs": shared("simulated/scaling/transpose"),
    },
  },
};
