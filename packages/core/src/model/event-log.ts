import { portable } from "../contracts/portable.js";
import { pause } from "../pause.js";
import { grown } from "../store/grown.js";
import { EventKind } from "./kinds.js";
import type { Decoder, Trace } from "./trace.js";

const BLOCK_EVENTS = 1 << 16;
const PAYLOAD_FIELDS = 5;

/** Enter and Leave are most events and have no payload, so payloads are kept apart. */
class LogBlock {
  length = 0;
  payloadLength = 0;
  kind = new Uint8Array(16);
  time = new Float64Array(16);
  ref = new Int32Array(16);
  payload = new Float64Array(16);
}

const hasPayload = (kind: number): boolean => kind > EventKind.Leave;

/** One location's events in memory, for formats that interleave locations. Add them in time order. */
export class EventLog {
  readonly blocks: LogBlock[] = [new LogBlock()];
  /** Set this if the file's records do not map one to one to events. */
  records?: number;

  /** The arguments are the columns of `EventBatch`. */
  add(kind: number, time: number, ref = 0, peer = -1, tag = 0, bytes = 0, request = 0, received = 0): void {
    let block = this.blocks[this.blocks.length - 1];
    if (block.length === BLOCK_EVENTS) {
      block = new LogBlock();
      this.blocks.push(block);
    }
    const at = block.length++;
    if (at === block.kind.length) {
      block.kind = grown(block.kind, at + 1);
      block.time = grown(block.time, at + 1);
      block.ref = grown(block.ref, at + 1);
    }
    block.kind[at] = kind;
    block.time[at] = time;
    block.ref[at] = ref;
    if (!hasPayload(kind)) return;
    const field = block.payloadLength;
    block.payloadLength += PAYLOAD_FIELDS;
    block.payload = grown(block.payload, block.payloadLength);
    block.payload[field] = peer;
    block.payload[field + 1] = tag;
    block.payload[field + 2] = bytes;
    block.payload[field + 3] = request;
    block.payload[field + 4] = received;
  }
}

const decodeLog: Decoder<null, EventLog> = () => async (log, batch, emit) => {
  let events = 0;
  for (const { length, kind, time, ref, payload } of log.blocks) {
    for (let row = 0, field = 0; row < length; row++) {
      const at = batch.length++;
      batch.kind[at] = kind[row];
      batch.time[at] = time[row];
      batch.ref[at] = ref[row];
      if (hasPayload(kind[row])) {
        batch.peer[at] = payload[field++];
        batch.tag[at] = payload[field++];
        batch.bytes[at] = payload[field++];
        batch.request[at] = payload[field++];
        batch.received[at] = payload[field++];
      }
      if (batch.length === batch.kind.length) emit();
    }
    events += length;
    await pause();
  }
  emit();
  return { records: log.records ?? events };
};

const decoder = portable(import.meta.url, "core/event-log", decodeLog);

/** A trace of one log per location. */
export function traceFromLogs(logs: readonly EventLog[], ticksPerSecond: number): Trace {
  return { ticksPerSecond, decoder, shared: null, parts: logs, bytes: new Float64Array(logs.length) };
}
