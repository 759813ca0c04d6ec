// What the kernel asks of src/replay/engine.ts.

/** When a call of any location was entered in the recording. */
export declare function recordedEnter(call: i32): f64;
/** Keeps the times of a leg of calls that leaves its ring, and gives one back. */
export declare function keep(first: i32, count: i32, from: usize): void;
export declare function keptTime(call: i32): f64;
/** How much longer a call lasts whose partner is unknown. */
export declare function blindTicks(call: i32): f64;
