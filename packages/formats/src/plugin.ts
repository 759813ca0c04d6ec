import type { Plugin } from "@rankscope/core";
import { counterFormats } from "./counter-formats.js";
import { otf2Reader } from "./otf2/index.js";
import { profileFormats } from "./profile-formats.js";
import { traceFormats } from "./trace-formats.js";
import { unreadableFormats } from "./unreadable.js";

const families = [traceFormats, profileFormats, counterFormats];

/** Every reader and exporter of this package. */
export const formatsPlugin: Plugin = {
  name: "formats",
  readers: [otf2Reader, ...families.flatMap(({ readers = [] }) => readers), ...unreadableFormats],
  exporters: families.flatMap(({ exporters = [] }) => exporters),
};
