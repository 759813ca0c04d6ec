export * from "./delay/index";
export * from "./waits/finder";
