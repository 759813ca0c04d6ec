import type { Reader } from "@rankscope/core";
import { contentHead } from "../interleaved/content.js";

export const paraverReader: Reader = {
  name: "paraver",
  description: "Paraver traces of Extrae (.prv or .prv.gz, with .pcf and .row)",
  kind: "trace",
  recognise: async (file) => /^[ \t]*#Paraver *\(/im.test(new TextDecoder().decode(await contentHead(file))),
  read: async (path, host) => (await import("./read.js")).readParaver(path, host),
};
