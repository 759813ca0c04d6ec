import type { Exporter, Reader } from "@rankscope/core";
import { headText } from "../bytes/text.js";
import { isChromeTrace } from "./layout.js";

export const chromeReader: Reader = {
  name: "chrome",
  description: "Chrome trace-event JSON of PyTorch, rocprofiler, Caliper and others, gzipped too",
  kind: "trace",
  companions: ["tau"],
  recognise: async ({ head }) => isChromeTrace(await headText(head)),
  runOf: async (file, siblings, files) => (await import("./rank-files.js")).runOfFile(file, siblings, files),
  read: async (path, host) => (await import("./read.js")).readChrome(path, host),
};

export const chromeExporter: Exporter = {
  name: "chrome",
  description: "trace-event JSON with message arrows, for Perfetto",
  write: async (run, path, outputs) => (await import("./write.js")).writeChrome(run, path, outputs),
};
