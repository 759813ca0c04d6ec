import type { Reader } from "@rankscope/core";
import { isInHeadOrTail } from "../bytes/text.js";
import { firstFileOfJob } from "./layout.js";

/** The reports of IBM's MPI wrappers (libmpitrace, the HPC Toolkit), one file for each rank that wrote one. */
export const ibmReader: Reader = {
  name: "mpitrace",
  description: "IBM mpitrace report (mpi_profile.*)",
  kind: "profile",
  recognise: (file) => isInHeadOrTail(/^[ \t]*MPI\sRoutine\s+#calls\s+avg\.\sbytes\s+time/im, file),
  runOf: firstFileOfJob,
  read: async (path, { files }) => (await import("./read.js")).readIbm(path, files),
};
