export { graphToDot } from "./dot.js";
