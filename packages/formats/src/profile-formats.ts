import type { Plugin } from "@rankscope/core";

export const profileFormats: Plugin = { name: "profile-formats" };
