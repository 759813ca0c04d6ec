// What the kernel asks of src/simulation/simulate.ts.

/** Takes the times of a location's last `Step`s, writes the next ones in their place, and returns how many. */
export declare function nextSteps(location: i32, into: usize): i32;

/** Writes the numbers of the links from one rank to another, and returns how many. Inside a node there are none. */
export declare function linksBetween(source: i32, target: i32, into: usize): i32;
export declare function latencyBetween(source: i32, target: i32): f64;
export declare function ticksPerByteBetween(source: i32, target: i32): f64;
/** Whether a go-ahead that finds data in its way waits for it. If it does, its own data arrives no sooner than `arrival`. */
export declare function isHeld(message: i32, arrival: f64, ticks: f64): bool;

/** Of a collective: its `Schedule`, its members' ranks, its root's place among them, and its time if it has no steps. */
export declare function scheduleFor(instance: i32): usize;
export declare function ranksOf(instance: i32): usize;
export declare function rootOf(instance: i32): i32;
export declare function closedFormTicks(instance: i32): f64;
