export { diskFiles, onFile } from "./files.js";
export { checkOutput, descriptorSink, diskOutputs } from "./outputs.js";
export { removeOnExit, scratchFile, scratchFolder } from "./temporary.js";
