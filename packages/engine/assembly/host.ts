// What the kernels ask of their hosts. Each host answers only what its own kernel asks.

/** The event `at` holds a counter's value, which grew in `callPath`. */
export declare function count(at: i32, callPath: i32): void;

/** The event `at` opened a call that is no ordinary one, or is a record of such calls. `call` is the last call's row. */
export declare function noteCall(at: i32, call: i32, callKind: i32): void;
export declare function noteRecord(at: i32, call: i32, callKind: i32): void;
/** A request that this location does not complete, and a completion of one that it did not start. */
export declare function noteOpen(id: f64, handle: i32): void;
export declare function noteOrphan(id: f64, handle: i32): void;

/** Makes the entries of at least the collectives that a block of calls starts, and returns how many those are. */
export declare function applyCollectiveRules(location: i32, block: i32): i32;
export declare function copyEntries(into: usize): void;
