import type { Reader } from "@rankscope/core";
import { headText, isGzip, unzippedHead } from "../profiles/head.js";
import { isArchive } from "./layout.js";

/** CUBE 4 profiles, as Score-P and Scalasca write them: a `.cubex` file, or the `anchor.xml` of an unpacked one. */
export const cubeReader: Reader = {
  name: "cube",
  description: "CUBE profile from Score-P or Scalasca (.cubex)",
  kind: "profile",
  async recognise({ head }) {
    if (isArchive(head)) return true;
    const text = headText(isGzip(head) ? await unzippedHead(head) : head.subarray(0, 4096));
    return /^\s*(<\?xml[^>]*>\s*)?<cube\s+version=/.test(text);
  },
  read: async (path, { files }) => (await import("./read.js")).readCube(path, files),
};
