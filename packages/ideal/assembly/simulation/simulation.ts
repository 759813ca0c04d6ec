// The kernel of a simulation, in discrete events. Its host sets it up, adds the locations, and plays until it ends.
import { allocateZeros, Values } from "../../../engine/assembly/values";
import { Instance, Schedule, Shares } from "./collectives";
import { Way } from "./message";
import { OpenMessages } from "./open-messages";
import { Scheduler } from "./scheduler";
import { Settings } from "./settings";
import { Join, Walker } from "./walker";

let walkers!: StaticArray<Walker>;
let messages!: OpenMessages;
let shares!: Shares;

export function setLibrary(
  overhead: f64,
  eagerLimit: f64,
  forcesEagerLimit: bool,
  bufferBytes: f64,
  isByteStream: bool,
): void {
  Settings.overhead = overhead;
  Settings.eagerLimit = eagerLimit;
  Settings.forcesEagerLimit = forcesEagerLimit;
  Settings.bufferBytes = bufferBytes;
  Settings.isByteStream = isByteStream;
}

export function setLinks(longestRoute: i32, hasBursts: bool, burstTicks: f64, negligibleTicks: f64): void {
  Way.route = heap.alloc(4 * longestRoute);
  Settings.hasBursts = hasBursts;
  Settings.burstTicks = burstTicks;
  Settings.negligibleTicks = negligibleTicks;
}

export function setCast(
  isPinned: bool,
  locations: i32,
  ranks: i32,
  allMessages: i32,
  instances: i32,
  joins: i32,
): void {
  Settings.isPinned = isPinned;
  walkers = new StaticArray<Walker>(locations);
  messages = new OpenMessages(allMessages);
  shares = new Shares(ranks);
  Instance.underWay = new StaticArray<Instance | null>(instances);
  Join.all = allocateZeros(joins, offsetof<Join>());
}

export function setMeeting(join: i32, size: i32): void {
  Join.at(join).missing = size;
}

/** The one that is added last goes first. */
export function addWalker(location: i32, rank: i32, steps: i32): void {
  walkers[location] = new Walker(location, rank, steps, messages, shares);
  Scheduler.wake(walkers[location]);
}

/** Room for an array of the host's. */
export function allocate(bytes: i32): usize {
  return heap.alloc(bytes);
}

export function createSchedule(
  size: i32,
  steps: i32,
  contention: f64,
  first: Values<i32>,
  target: Values<i32>,
  targetStep: Values<i32>,
  share: Values<f64>,
  receives: Values<u8>,
): Schedule {
  return new Schedule(size, steps, contention, first, target, targetStep, share, receives);
}

/** Resumes some actors, and says whether more may be left. */
export function play(actors: i32): bool {
  for (let actor = 0; actor < actors; actor++) if (!Scheduler.resumeOne() && !breakCircle()) return false;
  return true;
}

/** Once nothing can go on, the location that has waited longest for a handover does. False if there is none. */
function breakCircle(): bool {
  let first = walkers[0];
  for (let at = 1; at < walkers.length; at++) if (walkers[at].handoverTime < first.handoverTime) first = walkers[at];
  if (first.handoverTime === Infinity) return false;
  first.forgoHandover();
  return true;
}

export function lastMark(): f64 {
  return Walker.lastMark;
}

export function unfinishedCall(location: i32): i32 {
  return walkers[location].unfinishedCall;
}
