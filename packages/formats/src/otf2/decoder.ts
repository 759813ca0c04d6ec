import { type Decoder, portable } from "@rankscope/core";
import { ChunkReader } from "./chunks.js";
import { LocationClock } from "./clock.js";
import { Malformed } from "./cursor.js";
import { EventDecoder } from "./events.js";
import { LocationIds } from "./location-ids.js";
import type { IdTables } from "./resolve.js";

export interface Archive {
  /** Where the locations' files are. */
  readonly folder: string;
  readonly eventChunkBytes: number;
  readonly definitionChunkBytes: number;
  readonly origin: bigint;
  readonly tables: IdTables;
}

export interface LocationFiles {
  /** The files' name without its extension. */
  readonly name: string;
  readonly rank: number;
  /** A file is `missing` if it should be there, and `none` if the location needs none. */
  readonly events: "present" | "missing" | "none";
  readonly hasDefinitions: boolean;
}

const decode: Decoder<Archive, LocationFiles> = (archive, files) => {
  const chunks = new ChunkReader(files);
  const ids = new LocationIds(archive.tables);
  const plainClock = new LocationClock(archive.origin, []);

  return async ({ name, rank, events, hasDefinitions }, batch, emit) => {
    const eventFile = `${archive.folder}/${name}.evt`;
    if (events !== "present")
      return events === "none" ? { records: 0 } : { records: 0, damage: `${eventFile} is missing` };
    let path = `${archive.folder}/${name}.def`;
    let decoder: EventDecoder | undefined;
    let damage: string | undefined;
    ids.begin(rank);
    try {
      if (hasDefinitions) {
        await chunks.readDefinitions(path, archive.definitionChunkBytes, (type, record) =>
          ids.addDefinition(type, record),
        );
      }
      path = eventFile;
      const clock = ids.offsets.length > 0 ? new LocationClock(archive.origin, ids.offsets) : plainClock;
      decoder = new EventDecoder(ids, clock, batch, emit);
      await chunks.read(path, archive.eventChunkBytes, decoder.decodeChunk.bind(decoder));
      decoder.rare.finish();
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      damage = `${path} is damaged: ${error.message}`;
    }
    decoder?.flush();
    return { records: decoder?.records ?? 0, damage, program: decoder?.rare.program };
  };
};

export const otf2Decoder = portable(import.meta.url, "formats/otf2", decode);
