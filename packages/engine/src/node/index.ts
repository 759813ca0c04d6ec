export { type Sent, toSent } from "../jobs/tables.js";
export { freeAddressSpace, SMALL_MEMORY_FLAGS } from "./address-space.js";
export { type HostOptions, nodeHost } from "./host.js";
export { receive } from "./receive.js";
