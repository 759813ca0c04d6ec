// What the kernels ask of their hosts. Each host answers only what its own kernel asks.

/** The event `at` holds a counter's value, which grew in `callPath`. */
export declare function count(at: i32, callPath: i32): void;

/** The event `at` opened a call that is no ordinary one, or is a record of such calls. `call` is the last call's row. */
export declare function noteCall(at: i32, call: i32, callKind: i32): void;
export declare function noteRecord(at: i32, call: i32, callKind: i32): void;
/** A request that this location does not complete, and a completion of one that it did not start. */
export declare function noteOpen(id: f64, handle: i32): void;
export declare function noteOrphan(id: f64, handle: i32): void;

/** These apply a rule of src/dependence/collectives.ts to a row of `collectives`, and return how many entries it made. */
export declare function addScan(row: i32, pattern: i32): i32;
export declare function addEarlyLeaver(row: i32, pattern: i32): i32;
export declare function addLateMember(row: i32, ready: f64): i32;
export declare function copyEntries(into: usize): void;
