// Each job has an instance of its own: in stage 1 the walk and each collector, in stage 2 matching and dependences.
export * from "./dependence/build";
export * from "./matching/collectives";
export * from "./matching/instances";
export * from "./matching/mailbox";
export * from "./matching/pairing";
export * from "./operations";
export * from "./profile";
export * from "./segments";
export * from "./walk";
