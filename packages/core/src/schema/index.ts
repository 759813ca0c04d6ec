export { fields } from "./fields.js";
export { loadMachine, type Machine, type MachineOption, machine } from "./machine.js";
export { bytes, bytesPerSecond, count, fraction, list, range, ranks, seconds } from "./quantities.js";
export { finding, warning } from "./result.js";
export { mesh, torus } from "./topology.js";
