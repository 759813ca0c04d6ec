export { type HostOptions, nodeHost } from "./host.js";
