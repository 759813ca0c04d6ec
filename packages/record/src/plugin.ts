import type { Candidate, Plugin, Reader } from "@rankscope/core";
import { jobsAnalysis } from "./jobs.js";
import { JOB_SIGNATURE, TOTALS_SIGNATURE, TRACE_SIGNATURE } from "./raw/format.js";
import type { NameFinder } from "./raw/names.js";
import { usageAnalysis } from "./usage.js";

const startsWith =
  (signature: string) =>
  ({ head }: Candidate): boolean =>
    new TextDecoder().decode(head.subarray(0, 128)).replace(/\s/g, "").startsWith(signature);

export function createRecordPlugin(loadFinder?: () => Promise<NameFinder>): Plugin {
  const totalsReader: Reader = {
    name: "rankscope-totals",
    description: "the totals of `rankscope record`",
    kind: "profile",
    recognise: startsWith(TOTALS_SIGNATURE),
    read: async (path, { files }) => (await import("./raw/totals.js")).readRawTotals(path, files, await loadFinder?.()),
  };
  const traceReader: Reader = {
    name: "rankscope-raw",
    description: "a raw trace of `rankscope record`",
    kind: "trace",
    recognise: (file) => startsWith(TRACE_SIGNATURE)(file) || startsWith(JOB_SIGNATURE)(file),
    read: async (path, { files }) => (await import("./raw/trace.js")).readRawTrace(path, files, await loadFinder?.()),
  };
  return { name: "record", readers: [traceReader, totalsReader], analyses: [jobsAnalysis, usageAnalysis] };
}

/** Opens raw recordings, with the function names that they hold already. */
export const recordPlugin: Plugin = createRecordPlugin();
