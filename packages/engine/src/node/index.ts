export { freeAddressSpace } from "./address-space.js";
export { type HostOptions, nodeHost } from "./host.js";
