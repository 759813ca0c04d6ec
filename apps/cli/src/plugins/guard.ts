import { type Analysis, isInputError, type Plugin, type Reader, type Run } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import { warn } from "../terminal.js";
import { PluginError } from "./error.js";
import { refusingWholeTotals } from "./narrowing.js";
import { checkOutcome } from "./shape.js";

async function blaming<T>(plugin: string, call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    throw isInputError(error) || error instanceof PluginError ? error : new PluginError(plugin, error);
  }
}

function guardSummary({ summary, options }: Analysis): Analysis["summary"] {
  // `summary` has no flags to give an option that lacks a default.
  if (options?.safeParse({}).success === false) return false;
  if (typeof summary !== "object" || !summary.when) return summary;
  return {
    ...summary,
    when(run: Run): boolean {
      try {
        return summary.when?.(run) ?? true;
      } catch {
        // Let it run, where a failure is reported.
        return true;
      }
    },
  };
}

function guardAnalysis(plugin: string, analysis: Analysis): Analysis {
  return {
    ...analysis,
    summary: guardSummary(analysis),
    run: (runs, ...rest) =>
      blaming(plugin, async () =>
        checkOutcome(await refusingWholeTotals(analysis.name, runs, (watched) => analysis.run(watched, ...rest))),
      ),
  };
}

/** It is asked about every input, so its failure must not keep other formats from opening. */
function guardReader(plugin: string, reader: Reader): Reader {
  let hasFailed = false;
  return {
    ...reader,
    async recognise(file) {
      try {
        return await reader.recognise(file);
      } catch (error) {
        if (!hasFailed) warn({ message: `The plugin ${plugin} failed to look at ${file.path}: ${messageOf(error)}` });
        hasFailed = true;
        return false;
      }
    },
    read: (...args) => blaming(plugin, () => reader.read(...args)),
  };
}

/** The same plugin, but whatever goes wrong in it is put down to it, and stays there. */
export function guardPlugin({ name, analyses, readers, exporters, providers }: Plugin): Plugin {
  return {
    name,
    analyses: analyses?.map((analysis) => guardAnalysis(name, analysis)),
    readers: readers?.map((reader) => guardReader(name, reader)),
    exporters: exporters?.map((one) => ({ ...one, write: (...args) => blaming(name, () => one.write(...args)) })),
    providers: providers?.map((one) => ({ ...one, compute: (...args) => blaming(name, () => one.compute(...args)) })),
  };
}
