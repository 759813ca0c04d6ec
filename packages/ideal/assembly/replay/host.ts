// What the kernel asks of src/replay/engine.ts.

/** Writes when `count` calls from `first` on would begin if none had to wait. */
export declare function pace(location: i32, first: i32, count: i32, into: usize): void;
/** Writes a location's next `Item`s, and returns how many. */
export declare function refill(location: i32, into: usize): i32;
/** Keeps the times of calls that leave their ring, and gives one back. */
export declare function keep(first: i32, count: i32, from: usize): void;
export declare function keptTime(call: i32): f64;
/** How much longer a call lasts whose partner is unknown. */
export declare function blindTicks(call: i32): f64;
