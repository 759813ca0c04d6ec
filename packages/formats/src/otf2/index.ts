import type { Reader } from "@rankscope/core";
import { folderOf } from "@rankscope/core/internal";
import { ANCHOR_MAGIC, BIG_ENDIAN, LITTLE_ENDIAN, Marker } from "./records.js";

/** Name completion stops at "traces", the folder of these files, so that opens the archive too. */
const EVENT_FILE = /(^|\/)\d+\.evt$/;

export const otf2Reader: Reader = {
  name: "otf2",
  description: "OTF2 traces of Score-P, EZTrace, TAU and rankscope",
  kind: "trace",
  recognise: ({ path, head }) =>
    head[0] === Marker.ChunkHeader &&
    (EVENT_FILE.test(path)
      ? head[1] === LITTLE_ENDIAN || head[1] === BIG_ENDIAN
      : String.fromCharCode(...head.subarray(2, 2 + ANCHOR_MAGIC.length)) === ANCHOR_MAGIC),
  runOf: (file) => (EVENT_FILE.test(file) ? `${folderOf(file)}.otf2` : file),
  read: async (path, host) => (await import("./read.js")).readOtf2(path, host),
};
