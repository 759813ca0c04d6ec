import type { Reader } from "@rankscope/core";
import { isInHeadOrTail } from "../bytes/text.js";

const SIGN = /^[ \t]{0,80}@(\s{1,8}mpiP[ \t]*$|-+ ((MPI Time|Task Time Statistics) \(seconds\)|End of Report -))/im;

/** The text reports of mpiP, verbose or concise. */
export const mpipReader: Reader = {
  name: "mpip",
  description: "mpiP report (.mpiP)",
  kind: "profile",
  recognise: (file) => isInHeadOrTail(SIGN, file),
  read: async (path, { files }) => (await import("./read.js")).readMpip(path, files),
};
