import { Key } from "../keyed";

/** The messages that one side has of a sender, a receiver, a communicator and a tag. MPI keeps those in order. */
@unmanaged
export class Channel extends Key {
  count: i32;
  /** How many of them come before the side's records first have a gap. */
  sure: i32;
  /** Where they lie in the mailbox. */
  start: i32;
}

/** The channels of a mailbox whose other side is in one band, and their first message. */
@unmanaged
export class Piece {
  band: i32;
  firstChannel: i32;
  endChannel: i32;
  firstMessage: i32;
}
