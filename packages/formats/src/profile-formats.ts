import type { Plugin } from "@rankscope/core";
import { cubeReader } from "./cube/index.js";
import { tauReader } from "./tau/index.js";

export const profileFormats: Plugin = { name: "profile-formats", readers: [tauReader, cubeReader] };
