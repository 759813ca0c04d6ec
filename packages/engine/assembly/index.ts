// The kernels of stage 1. The walk and each collector have an instance of their own.
export * from "./batch";
export * from "./operations";
export * from "./profile";
export * from "./segments";
export * from "./walk";
