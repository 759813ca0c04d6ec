export * from "./delay/index";
export * from "./waits/finder";
export * from "./waits/totals";
