export * from "./replay/sweep";
export * from "./simulation/simulation";
