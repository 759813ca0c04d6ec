// For the viewer's server and worker, which are built from these sources. It is not among the package's exports.
export { Explorer, type Progress } from "./explorer.js";
