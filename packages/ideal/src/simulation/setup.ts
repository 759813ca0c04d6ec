import type { Topology } from "@rankscope/core";
import type { Network } from "../network/model.js";

/** A network with the run's ranks on it. Without a topology it is plain data, and can go to another thread. */
export interface Setup {
  readonly network: Network;
  readonly nodeOfRank: Int32Array;
  /** By default all nodes hang on one switch. */
  readonly topology?: Topology;
  /** Seconds for each hop after the first. */
  readonly hopLatency?: number;
  /** Apply the eager limit even to sends that the trace shows to have gone otherwise. */
  readonly forcesEagerLimit?: boolean;
}

/** What the recorded MPI library and links were seen to do. They are taken to do the same on any network. */
export interface Habits {
  /** Up to this many bytes, a rendezvous send ends at its go-ahead, with its data in a socket's buffer. */
  readonly bufferBytes: number;
  /** A go-ahead queues behind the data that goes the same way, as over TCP. */
  readonly isByteStream: boolean;
  /** After a pause, a link lets so many bytes through at once. */
  readonly burstBytes: number;
}

export function blockPlacement(ranks: number, ranksPerNode: number): Int32Array {
  return Int32Array.from({ length: ranks }, (_, rank) => rank / ranksPerNode);
}
