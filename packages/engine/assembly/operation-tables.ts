// The tables of core's `Operations` that nearly every event adds to, in the order of src/collectors/operations.ts.
import { Column, Table } from "./table";

@unmanaged
class Calls extends Table {
  readonly enter: Column<f64> = this.column<f64>();
  readonly leave: Column<f64> = this.column<f64>();
  readonly callPath: Column<i32> = this.column<i32>();
  readonly kind: Column<u8> = this.column<u8>();
}
export const calls = new Calls(0);

@unmanaged
class Sends extends Table {
  readonly call: Column<i32> = this.column<i32>();
  readonly completeCall: Column<i32> = this.column<i32>();
  readonly peer: Column<i32> = this.column<i32>();
  readonly communicator: Column<i32> = this.column<i32>();
  readonly tag: Column<i32> = this.column<i32>();
  readonly bytes: Column<f64> = this.column<f64>();
  readonly time: Column<f64> = this.column<f64>();
  readonly receive: Column<i32> = this.column<i32>();
}
export const sends = new Sends(1);

@unmanaged
class Receives extends Table {
  readonly call: Column<i32> = this.column<i32>();
  readonly completeCall: Column<i32> = this.column<i32>();
  readonly peer: Column<i32> = this.column<i32>();
  readonly communicator: Column<i32> = this.column<i32>();
  readonly tag: Column<i32> = this.column<i32>();
  readonly time: Column<f64> = this.column<f64>();
  readonly send: Column<i32> = this.column<i32>();
}
export const receives = new Receives(2);

@unmanaged
class Collectives extends Table {
  readonly call: Column<i32> = this.column<i32>();
  readonly completeCall: Column<i32> = this.column<i32>();
  readonly communicator: Column<i32> = this.column<i32>();
  readonly operation: Column<u8> = this.column<u8>();
  readonly root: Column<i32> = this.column<i32>();
  readonly sent: Column<f64> = this.column<f64>();
  readonly received: Column<f64> = this.column<f64>();
  readonly begin: Column<f64> = this.column<f64>();
  readonly finish: Column<f64> = this.column<f64>();
  readonly instance: Column<i32> = this.column<i32>();
}
export const collectives = new Collectives(3);
