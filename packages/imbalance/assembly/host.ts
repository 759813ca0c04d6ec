// What the kernels ask of their hosts. Each host answers only what its own kernel asks.

/** The call that the others waited for at a join. */
export declare function lastCallOf(join: i32): i32;
/** The last moment up to `to` at which a location's device ran anything but communication, and at least `from`. */
export declare function lastComputing(location: i32, from: f64, to: f64): f64;
/** How much of a wait is selected, in ticks. */
export declare function clip(location: i32, callPath: i32, start: f64, end: f64): f64;
