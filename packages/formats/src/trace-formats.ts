import type { Plugin } from "@rankscope/core";
import { chromeExporter, chromeReader } from "./chrome/index.js";
import { foldedExporter } from "./folded/index.js";
import { nsightReader } from "./nsight/index.js";
import { otf2Exporter } from "./otf2-writer/index.js";
import { paraverReader } from "./paraver/index.js";

export const traceFormats: Plugin = {
  name: "trace-formats",
  readers: [paraverReader, chromeReader, nsightReader],
  exporters: [otf2Exporter, chromeExporter, foldedExporter],
};
