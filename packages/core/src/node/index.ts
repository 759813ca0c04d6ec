export { diskFiles, onFile } from "./files.js";
export { checkOutput, diskOutputs } from "./outputs.js";
export { removeOnExit, scratchFile, scratchFolder } from "./temporary.js";
