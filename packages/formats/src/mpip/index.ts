import type { Reader } from "@rankscope/core";
import { headText } from "../profiles/head.js";

/** The text reports of mpiP, verbose or concise. */
export const mpipReader: Reader = {
  name: "mpip",
  description: "mpiP report (.mpiP)",
  kind: "profile",
  recognise: ({ head }) =>
    /^[ \t]*@(\s{1,8}mpiP[ \t]*$|-+ (MPI Time|Task Time Statistics) \(seconds\))/im.test(headText(head)),
  read: async (path, { files }) => (await import("./read.js")).readMpip(path, files),
};
