import type { Plugin } from "@rankscope/core";
import { otf2Exporter } from "./otf2-writer/index.js";
import { paraverReader } from "./paraver/index.js";

export const traceFormats: Plugin = { name: "trace-formats", readers: [paraverReader], exporters: [otf2Exporter] };
