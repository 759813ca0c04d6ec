// Networks of nodes, and where ranks lie on them. Only rankscope's own packages need this.
export { HOST_NAME, mostRanksOnANode, readPlacement } from "./read.js";
export { DIMENSION_LETTERS, describeShape, type Network, Switch, Torus } from "./topology.js";
