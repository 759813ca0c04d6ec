export { diskFiles, onFile } from "./files.js";
export { type HostOptions, nodeHost } from "./host.js";
export { checkOutput } from "./outputs.js";
export { removeOnExit, scratchFolder } from "./temporary.js";
