import type { Reader } from "@rankscope/core";
import { ANCHOR_MAGIC, Marker } from "./records.js";

export const otf2Reader: Reader = {
  name: "otf2",
  description: "OTF2 traces of Score-P, EZTrace, TAU and rankscope",
  kind: "trace",
  recognise: ({ head }) =>
    head[0] === Marker.ChunkHeader &&
    String.fromCharCode(...head.subarray(2, 2 + ANCHOR_MAGIC.length)) === ANCHOR_MAGIC,
  read: async (path, host) => (await import("./read.js")).readOtf2(path, host),
};
