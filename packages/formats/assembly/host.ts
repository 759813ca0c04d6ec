// What the kernel asks of src/otf2/event-kernel.ts about the ids in the present location's file.

export declare function regionOf(id: i32): i32;
/** -1 if nothing defines the id. */
export declare function communicatorOf(id: i32): i32;
/** A world rank, or -1. */
export declare function rankOf(communicator: i32, member: i32): i32;
