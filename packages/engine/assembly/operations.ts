// Turns a location's events into rows of calls, sends, receives and collectives.
import { CANCELLED, CallKind, EventKind, Mark } from "../../core/src/model/kinds";
import { RequestOf } from "../src/collectors/request-of";
import { bytes, callPath, kind, mark, peer, received, ref, request, tag, time } from "./batch";
import { noteCall, noteOpen, noteOrphan, noteRecord } from "./host";
import { calls, collectives, receives, sends } from "./operation-tables";
import { Requests } from "./requests";

/** As in core. */
const DESTROY_HANDLE: i32 = 18;

@unmanaged
class State {
  /** A collective that lacks the record of its begin starts with its call. */
  collectiveBegin: f64;
  callKind: i32;
  callPath: i32;
}

const state = changetype<State>(memory.data(offsetof<State>(), 8));
const requests = new Requests();

export function beginOperations(): void {
  state.callKind = CallKind.None;
  state.collectiveBegin = f64.NEGATIVE_INFINITY;
}

/** The bytes of tail that the next batch may need. */
export function bytesForRequests(): f64 {
  return requests.bytesWanted;
}

export function addOperations(length: i32): void {
  for (let at = 0; at < length; at++) {
    const flags = i32(mark[at]);
    if (flags & Mark.Close) {
      calls.leave[calls.length - 1] = time[at];
      if (state.callKind === CallKind.OneSided) state.callKind = CallKind.None;
    }
    if (flags & Mark.Open) openCall(at, flags >> Mark.KindShift);
    if (i32(kind[at]) > EventKind.Leave) record(at);
  }
}

export function endOperations(): void {
  requests.drain();
  calls.end();
  sends.end();
  receives.end();
  collectives.end();
}

function openCall(at: i32, callKind: i32): void {
  const call = calls.add();
  calls.enter[call] = time[at];
  calls.leave[call] = time[at];
  calls.callPath[call] = state.callPath = callPath[at];
  calls.kind[call] = u8(callKind);
  state.callKind = callKind;
  if (callKind === CallKind.Init || callKind === CallKind.Finalize || callKind === CallKind.OmpBarrier)
    noteCall(at, call, callKind);
}

function record(at: i32): void {
  const what = i32(kind[at]);
  const call = calls.length - 1;
  if (what > EventKind.CollectiveShare) {
    if (what !== EventKind.Counter) noteRecord(at, call, state.callKind);
    return;
  }
  // What a collective is made of is not the program's own communication.
  if (state.callKind === CallKind.Collective && callPath[at] !== state.callPath) return;
  if (what === EventKind.Send || what === EventKind.Isend) {
    const row = addSend(at, call, what === EventKind.Send ? call : -1);
    if (what === EventKind.Isend) start(request[at], row * 4 + RequestOf.Send);
  } else if (what === EventKind.Recv || what === EventKind.Irecv) {
    const row = what === EventKind.Recv ? -1 : finish(request[at], RequestOf.Receive, receives.length);
    completeReceive(at, row < 0 ? postReceive(call) : row, call);
  } else if (what === EventKind.IrecvRequest) start(request[at], postReceive(call) * 4 + RequestOf.Receive);
  else if (what === EventKind.IsendComplete) {
    const row = finish(request[at], RequestOf.Send, call);
    if (row >= 0) sends.completeCall.update(row, call);
  } else if (what === EventKind.RequestCancelled) cancel(request[at]);
  else recordCollective(at, call);
}

function recordCollective(at: i32, call: i32): void {
  const what = i32(kind[at]);
  if (what === EventKind.CollectiveBegin) state.collectiveBegin = time[at];
  else if (what === EventKind.CollectiveEnd) {
    // Init and Finalize are matched by their kind, and freeing a communicator waits for nobody.
    if (state.callKind === CallKind.Init || state.callKind === CallKind.Finalize || tag[at] === DESTROY_HANDLE) return;
    completeCollective(at, startCollective(call, max(state.collectiveBegin, calls.enter[call])), call);
  } else if (what === EventKind.CollectiveRequest)
    start(request[at], startCollective(call, time[at]) * 4 + RequestOf.Collective);
  else if (what === EventKind.CollectiveComplete) {
    const row = finish(request[at], RequestOf.Collective, collectives.length);
    completeCollective(at, row < 0 ? startCollective(call, time[at]) : row, call);
  } else noteRecord(at, call, state.callKind);
}

function start(id: f64, handle: i32): void {
  const displaced = requests.put(id, handle);
  if (displaced >= 0) noteOpen(id, displaced);
}

/** The row that a completion belongs to, or -1 after noting `orphanRow` for stage 2. */
function finish(id: f64, type: i32, orphanRow: i32): i32 {
  const handle = requests.take(id);
  if (handle >= 0 && (handle & 3) === type) return handle >> 2;
  if (handle >= 0) noteOpen(id, handle);
  noteOrphan(id, orphanRow * 4 + type);
  return -1;
}

function cancel(id: f64): void {
  const handle = requests.take(id);
  if (handle < 0 || (handle & 3) === RequestOf.Collective) return;
  ((handle & 3) === RequestOf.Send ? sends.peer : receives.peer).update(handle >> 2, CANCELLED);
}

function addSend(at: i32, call: i32, completeCall: i32): i32 {
  const row = sends.add();
  sends.call[row] = call;
  sends.completeCall[row] = completeCall;
  sends.peer[row] = peer[at];
  sends.communicator[row] = ref[at];
  sends.tag[row] = tag[at];
  sends.bytes[row] = bytes[at];
  sends.time[row] = time[at];
  sends.receive[row] = -1;
  return row;
}

function postReceive(call: i32): i32 {
  const row = receives.add();
  receives.call[row] = call;
  receives.completeCall[row] = -1;
  receives.peer[row] = -1;
  receives.communicator[row] = -1;
  receives.send[row] = -1;
  receives.tag[row] = 0;
  receives.time[row] = 0;
  return row;
}

function completeReceive(at: i32, row: i32, call: i32): void {
  receives.completeCall.update(row, call);
  receives.peer.update(row, peer[at]);
  receives.communicator.update(row, ref[at]);
  receives.tag.update(row, tag[at]);
  receives.time.update(row, time[at]);
}

function startCollective(call: i32, begin: f64): i32 {
  const row = collectives.add();
  collectives.call[row] = call;
  collectives.begin[row] = begin;
  collectives.finish[row] = begin;
  collectives.completeCall[row] = -1;
  collectives.communicator[row] = -1;
  collectives.root[row] = -1;
  collectives.instance[row] = -1;
  collectives.operation[row] = 0;
  collectives.sent[row] = 0;
  collectives.received[row] = 0;
  return row;
}

function completeCollective(at: i32, row: i32, call: i32): void {
  collectives.completeCall.update(row, call);
  collectives.communicator.update(row, ref[at]);
  collectives.operation.update(row, u8(tag[at]));
  collectives.root.update(row, peer[at]);
  collectives.sent.update(row, bytes[at]);
  collectives.received.update(row, received[at]);
  collectives.finish.update(row, time[at]);
}
