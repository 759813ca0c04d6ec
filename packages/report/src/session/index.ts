// For the viewer, which is built from these sources. It is not among the package's exports.
export { flameGraph } from "../charts/flame.js";
export { type ProfileView, profileTotals, viewProfile } from "./call-tree.js";
export { type ResultOptions, Results, remembered, SUMMARY } from "./results.js";
export type { Figure, Section } from "./section.js";
export { type Listing, readSource } from "./source.js";
