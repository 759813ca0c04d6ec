export { gridOf } from "./grid.js";
export {
  collective,
  compute,
  evaluate,
  type Formula,
  message,
  parallel,
  pipeline,
  repeat,
  type Setting,
  type Share,
  sequence,
  type Task,
} from "./model/tasks.js";
export { graph, scale, scalingPlugin } from "./plugin.js";
