export { freeAddressSpace, SMALL_MEMORY_FLAGS } from "./address-space.js";
export { type HostOptions, nodeHost } from "./host.js";
