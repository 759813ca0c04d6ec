import type { Plugin } from "@rankscope/core";
import { balance, compare, devices, io, messages, overhead, phases, profile } from "./analyses.js";
import { providers } from "./providers.js";

export const metricsPlugin: Plugin = {
  name: "metrics",
  providers,
  exporters: [
    {
      name: "parquet",
      description: "calls, messages, waits and call paths, for pandas, Polars and DuckDB",
      write: async (run, path, outputs) => (await import("./dataframes/parquet.js")).writeParquet(run, path, outputs),
    },
  ],
  analyses: [profile, balance, messages, phases, io, devices, compare, overhead],
};
