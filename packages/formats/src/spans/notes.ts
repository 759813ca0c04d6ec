import { EventKind } from "@rankscope/core";
import type { Emitter } from "../interleaved/emitter.js";
import type { CommunicationKernel } from "./communication-kernels.js";

/** A call's note is one number that leads to the records inside the call: a value times 4, plus one of these. */
export enum NoteKind {
  /** The id that a launch shares with its work. */
  Launch = 0,
  /** A place in the list of the rank's communication kernels. */
  CommunicationKernel = 1,
  /** The format's own. */
  Mpi = 2,
}
export const NO_NOTE = -1;

export const noteOf = (kind: NoteKind, value: number): number => value * 4 + kind;
export const kindOfNote = (note: number): NoteKind => note % 4;
export const valueOfNote = (note: number): number => Math.floor(note / 4);

/** Turns one location's notes into records, just after the Enter of their call and just before its Leave. */
export interface NoteReader {
  enter(note: number, time: number): void;
  leave?(note: number, time: number): void;
}

export function launchReader(kernels: readonly CommunicationKernel[], out: Emitter): NoteReader {
  return {
    enter(note, time) {
      const kernel = kindOfNote(note) === NoteKind.CommunicationKernel ? kernels[valueOfNote(note)] : undefined;
      out.add(EventKind.Launch, time, 0, -1, kernel?.collective ?? -1, 0, kernel?.launch ?? valueOfNote(note));
    },
  };
}
