import type { Reader } from "@rankscope/core";
import { folderOf, joinPath, nameOf } from "@rankscope/core/internal";
import { contentHead } from "../bytes/content.js";
import { headText } from "../bytes/text.js";
import { isArchive } from "./layout.js";

const MEASURED = "profile.cubex";

/** CUBE 4 profiles, as Score-P and Scalasca write them: a `.cubex` file, or the `anchor.xml` of an unpacked one. */
export const cubeReader: Reader = {
  name: "cube",
  description: "CUBE profile from Score-P or Scalasca (.cubex)",
  kind: "profile",
  recognise: async ({ head }) =>
    isArchive(await contentHead(head)) || /^\s*(<\?xml[^>]*>\s*)?<cube\s+version=/.test(await headText(head)),
  // Scalasca's `square` writes its report beside the profile that it was made from.
  runOf: (file, siblings) =>
    nameOf(file) === "summary.cubex" && siblings?.has(MEASURED) ? joinPath(folderOf(file), MEASURED) : file,
  read: async (path, { files }) => (await import("./read.js")).readCube(path, files),
};
