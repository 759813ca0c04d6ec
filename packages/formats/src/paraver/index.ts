import type { Reader } from "@rankscope/core";
import { headText } from "../bytes/text.js";

export const paraverReader: Reader = {
  name: "paraver",
  description: "Paraver traces of Extrae (.prv or .prv.gz, with .pcf and .row)",
  kind: "trace",
  companions: [],
  recognise: async ({ head }) => /^[ \t]*#Paraver *\(/im.test(await headText(head)),
  read: async (path, host) => (await import("./read.js")).readParaver(path, host),
};
