export { runFromDiagram } from "./diagram.js";
export { memoryHost } from "./memory.js";
export { type ProgramOptions, runFromPrograms, type Step } from "./program.js";
export { randomPrograms, seededRandom } from "./random.js";
export { type FixtureOptions, TraceBuilder } from "./trace-builder.js";
