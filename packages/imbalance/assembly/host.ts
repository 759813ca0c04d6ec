// What the kernel asks of src/causes/delay/kernel.ts.

/** Writes the chunk of a table that starts at `row` to `into`. The layouts are in rows.ts. */
export declare function feed(table: i32, location: i32, row: i32, into: usize): void;
/** The period of the run that a location is in at some time, and when the next one begins. */
export declare function periodAt(location: i32, time: f64): i32;
export declare function nextPeriodAt(location: i32, time: f64): f64;
/** The wait `row` is for a location that was itself held up, in the same place, in the wait `by`. */
export declare function noteLink(row: i32, by: i32): void;
/**
 * Two locations may have synchronised later than the sweep knows, before their waits count. With `isLost` it knows of
 * no synchronisation at all.
 */
export declare function noteDoubt(waiter: i32, cause: i32, isLost: bool): void;

/** Keeps a full piece of the log, and gives the last one back. */
export declare function pushPiece(from: usize, bytes: i32): void;
export declare function popPiece(into: usize): i32;

export declare function reportCharge(callPath: i32, filed: i32, direct: f64, indirect: f64): void;
export declare function reportSymptom(cause: i32, symptom: i32, ticks: f64, worstTicks: f64, worst: i32): void;
/** A change of rate, as `Rates` keeps it, for a wait before the slab. */
export declare function reportRate(ofThreads: bool, row: i32, rate: f64): void;
export declare function reportGroups(waiting: i32, causing: i32, ticks: f64): void;
