import type { Reader } from "@rankscope/core";
import { folderOf, nameOf } from "@rankscope/core/internal";
import { headText } from "../bytes/text.js";
import { HEADER, METRIC_FOLDER, THREAD_FILE, wrappedFormat } from "./layout.js";

/** TAU profiles: a folder of `profile.N.C.T` files or of `MULTI__` folders, `tauprofile.xml`, or a packed `.ppk`. */
export const tauReader: Reader = {
  name: "tau",
  description: "TAU profile (profile.N.C.T, MULTI__ folders, tauprofile.xml, .ppk)",
  kind: "profile",
  async recognise({ path, head }) {
    const text = await headText(head);
    return wrappedFormat(text) !== undefined || HEADER.test(text) || THREAD_FILE.test(nameOf(path));
  },
  runOf(file) {
    if (!THREAD_FILE.test(nameOf(file))) return file;
    const folder = folderOf(file);
    return METRIC_FOLDER.test(nameOf(folder)) ? folderOf(folder) : folder;
  },
  read: async (path, { files }) => (await import("./read.js")).readTau(path, files),
};
