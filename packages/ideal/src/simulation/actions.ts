// The kernel in assembly/simulation imports this file too.

/** What a location does in a step. The comments name the columns that each uses. */
export enum Action {
  /** The time at which a run's span may end. */
  Mark = 0,
  /** id: a join */
  Arrive = 1,
  Join = 2,
  /** id: a message. Eager messages need no Post and no AwaitSend. */
  Post = 3,
  /** id: a collective; peer: the member's place in it; bytes: the member's own */
  Start = 4,
  /** peer, bytes: what the next Start sends to one rank */
  Share = 5,
  /** peer: the target; bytes */
  Put = 6,
  Get = 7,
  // The steps from here to AwaitAccesses wait for the network.
  /** id: a message */
  AwaitSend = 8,
  AwaitReceive = 9,
  Probe = 10,
  /** id and peer as Start */
  AwaitCollective = 11,
  /** All the location's puts and gets so far are complete. */
  AwaitAccesses = 12,
  /** As Join, but only the recording showed that it waits. On another network that can close a circle. */
  Handover = 13,
  /** id: a message; peer: its receiver; bytes. A `Protocol` is added, and AWAITED if an AwaitSend follows. */
  Send = 16,
}

/** Eager and Rendezvous are what MPI or the size demand. The last two are what the trace shows against the size. */
export enum Protocol {
  BySize = 0,
  Eager = 1,
  Rendezvous = 2,
  SeenEager = 3,
  SeenRendezvous = 4,
}
export const PROTOCOL_MASK = 7;
export const AWAITED = 8;

/** A latency includes a message's headers, but they also use up a link's burst. Those of Ethernet, TCP/IP and MPI. */
export const HEADER_BYTES = 100;
/** How many steps of a location the kernel has at hand. */
export const STEPS_AHEAD = 128;
