import type { Reader } from "@rankscope/core";
import { isNsightExport } from "./layout.js";

export const nsightReader: Reader = {
  name: "nsight",
  description: "SQLite exports of NVIDIA Nsight Systems",
  kind: "trace",
  companions: [],
  recognise: ({ path, head }) => isNsightExport(path, head),
  runOf: async (file, siblings, files) => (await import("./sessions.js")).runOfExport(file, siblings, files),
  read: async (path, host) => (await import("./read.js")).readNsight(path, host),
};
