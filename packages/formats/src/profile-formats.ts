import type { Plugin } from "@rankscope/core";
import { cubeReader } from "./cube/index.js";
import { ibmReader } from "./ibm/index.js";
import { mpipReader } from "./mpip/index.js";
import { tauReader } from "./tau/index.js";

export const profileFormats: Plugin = {
  name: "profile-formats",
  readers: [tauReader, cubeReader, mpipReader, ibmReader],
};
