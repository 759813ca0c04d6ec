import { type EventBatch, EventKind, portable } from "@rankscope/core";
import type { Decoder } from "@rankscope/core/internal";
import { ChunkReader, type ChunkVisitor } from "./chunks.js";
import { LocationClock } from "./clock.js";
import { Malformed } from "./cursor.js";
import { EventKernel } from "./event-kernel.js";
import { EventDecoder } from "./events.js";
import type { KeptEnding } from "./kept-endings.js";
import { LocationIds } from "./location-ids.js";
import { LAST_EVENT_AT } from "./records.js";
import type { IdTables } from "./resolve.js";

export interface Archive {
  /** Where the locations' files are. */
  readonly folder: string;
  readonly eventChunkBytes: number;
  readonly definitionChunkBytes: number;
  readonly origin: bigint;
  readonly tables: IdTables;
  /** The regions of `STAND_INS`, which the run never called. */
  readonly standIns: readonly number[];
}

/** A file is `missing` if it should be there, and `none` if the location needs none. */
type Presence = "present" | "missing" | "none";

export interface LocationFiles extends KeptEnding {
  /** The files' name without its extension. */
  readonly name: string;
  readonly rank: number;
  readonly events: Presence;
  readonly definitions: Presence;
}

/** A chunk's header gives the number of its last event. Zeros left by a crash would otherwise pass for padding. */
function decodeAndCount(decoder: EventDecoder): ChunkVisitor {
  return (cursor, limit) => {
    const isLast = decoder.decodeChunk(cursor, limit);
    const announced = Number(cursor.view.getBigUint64(LAST_EVENT_AT, cursor.isLittleEndian));
    if (decoder.records >= announced) return isLast;
    throw new Malformed(cursor.at < limit ? "events are missing from a chunk" : "it is cut short");
  };
}

function hideCalls(regions: readonly number[], { length, kind, ref }: EventBatch): void {
  for (let at = 0; at < length; at++)
    if (kind[at] <= EventKind.Leave && regions.includes(ref[at])) kind[at] = EventKind.Other;
}

const decode: Decoder<Archive, LocationFiles> = (archive, files) => {
  const ids = new LocationIds(archive.tables);
  let kernel: EventKernel | undefined;
  let chunks: ChunkReader | undefined;
  const plainClock = new LocationClock(archive.origin, []);

  return async ({ name, rank, events, definitions, leftOpen, wasIncomplete }, batch, emit) => {
    kernel ??= new EventKernel(batch, ids, Math.max(archive.eventChunkBytes, archive.definitionChunkBytes));
    chunks ??= new ChunkReader(files, kernel.chunk);
    const eventFile = `${archive.folder}/${name}.evt`;
    if (events !== "present")
      return events === "none" ? { records: 0 } : { records: 0, damage: `${eventFile} is missing` };
    let path = `${archive.folder}/${name}.def`;
    if (definitions === "missing") return { records: 0, damage: `${path} is missing` };
    let decoder: EventDecoder | undefined;
    let damage = wasIncomplete ? `${eventFile} was written from a damaged or missing file` : undefined;
    ids.begin(rank);
    try {
      if (definitions === "present") {
        await chunks.readDefinitions(path, archive.definitionChunkBytes, (type, record) =>
          ids.addDefinition(type, record),
        );
      }
      path = eventFile;
      const clock = ids.offsets.length > 0 ? new LocationClock(archive.origin, ids.offsets) : plainClock;
      decoder = new EventDecoder(ids, clock, kernel, () => {
        if (archive.standIns.length > 0) hideCalls(archive.standIns, batch);
        emit();
      });
      await chunks.read(path, archive.eventChunkBytes, decodeAndCount(decoder));
      decoder.rare.finish();
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      damage = `${path} is damaged: ${error.message}`;
    }
    decoder?.flush();
    const { program, unknownRecords } = decoder?.rare ?? {};
    return { records: decoder?.records ?? 0, damage, program, leftOpen, unknownRecords };
  };
};

export const otf2Decoder = portable(import.meta.url, "formats/otf2", decode);
