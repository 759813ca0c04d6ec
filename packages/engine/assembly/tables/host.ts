// How a kernel reaches the tables, arrays and numbers of src/kernels/inputs.ts and outputs.ts. It asks for them by name.

/** These return the number by which the others know a table or a column. `width` is a value's bytes. */
export declare function openTable(name: string): i32;
export declare function openColumn(table: i32, name: string, width: i32): i32;
export declare function firstRow(table: i32, location: i32): i32;
export declare function endRow(table: i32, location: i32): i32;
/** Copies a packed page, and returns its rows. */
export declare function fetchPage(column: i32, block: i32, into: usize): i32;

export declare function numberOf(name: string): f64;
export declare function openArray(name: string, width: i32): i32;
export declare function arrayLength(array: i32): i32;
export declare function copyArray(array: i32, into: usize): void;
/** Writes the array's values at some indices, and nothing for a negative one. */
export declare function gatherArray(array: i32, indices: usize, count: i32, into: usize): void;

export declare function createTable(name: string): i32;
export declare function createColumn(table: i32, name: string, width: i32): void;
/** Takes a table's next packed page. */
export declare function keepPage(table: i32, from: usize, bytes: i32): void;
/** Changes a value of the present location in a page that the host has taken. */
export declare function patch(table: i32, column: i32, row: i32, value: f64): void;
export declare function endLocation(table: i32, rows: i32): void;
/** Takes a copy of some memory. */
export declare function keepBytes(name: string, from: usize, bytes: i32): void;
