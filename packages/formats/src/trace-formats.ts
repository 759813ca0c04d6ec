import type { Plugin } from "@rankscope/core";
import { otf2Exporter } from "./otf2-writer/index.js";

export const traceFormats: Plugin = { name: "trace-formats", exporters: [otf2Exporter] };
