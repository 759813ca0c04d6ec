import { BLOCK_ROWS } from "../../../core/src/store/page-format";
import { List, Values } from "../values";
import { arrayLength, copyArray, gatherArray, keepBytes, numberOf, openArray } from "./host";

export function integerOf(name: string): i32 {
  return i32(numberOf(name));
}

/** A copy of one of the host's arrays. */
export function arrayOf<T>(name: string): Values<T> {
  const array = openArray(name, sizeof<T>());
  const values = Values.of<T>(arrayLength(array));
  copyArray(array, changetype<usize>(values));
  return values;
}

/** A copy of records that the host has as bytes. */
export function listOf<Record>(name: string): List<Record> {
  const array = openArray(name, 1);
  const list = new List<Record>();
  const length = arrayLength(array) / offsetof<Record>();
  list.reserve(length);
  list.length = length;
  copyArray(array, changetype<usize>(list.all));
  return list;
}

/** Gives the host a copy of some records, as bytes. */
export function keepList<Record>(name: string, list: List<Record>): void {
  keepBytes(name, changetype<usize>(list.all), list.length * offsetof<Record>());
}

export function keepValues<T>(name: string, values: Values<T>, length: i32): void {
  keepBytes(name, changetype<usize>(values), length * sizeof<T>());
}

/** An array of the host that grows with the length of the run, and so is not copied whole. */
@unmanaged
export class Lookup<T> {
  private readonly array: i32;
  readonly values: Values<T> = Values.of<T>(BLOCK_ROWS);

  constructor(name: string) {
    this.array = openArray(name, sizeof<T>());
  }

  /** Sets `values` for those of a block's indices that lie from `from` up to `to`. */
  gather(indices: Values<i32>, from: i32, to: i32): void {
    gatherArray(
      this.array,
      changetype<usize>(indices.from(from)),
      to - from,
      changetype<usize>(this.values.from(from)),
    );
  }
}
