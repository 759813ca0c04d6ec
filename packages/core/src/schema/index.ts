export { bytes, bytesPerSecond, count, fraction, list, range, ranks, seconds } from "./quantities.js";
