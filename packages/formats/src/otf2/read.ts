import { type Files, type Host, InputError, type Provider, type RunData, readBytes } from "@rankscope/core";
import { EXECUTABLES, EXTENTS, folderOf, joinPath, nameOf } from "@rankscope/core/internal";
import { fromProperties } from "../export/kept.js";
import { parseAnchor } from "./anchor.js";
import { ChunkReader } from "./chunks.js";
import { Malformed } from "./cursor.js";
import { type Archive, type LocationFiles, otf2Decoder } from "./decoder.js";
import { GlobalDefinitions } from "./global-definitions.js";
import { keptEndings } from "./kept-endings.js";
import { CHUNK_HEADER_BYTES, LITTLE_ENDIAN, Marker, STAND_INS, UNKNOWN_PROGRAM } from "./records.js";
import { resolveIds } from "./resolve.js";
import { resolveSystem, type System } from "./system.js";

const MAX_ANCHOR_BYTES = 1 << 20;
/** Past this many locations, asking for every file's size takes longer than uneven shards would cost. */
const MAX_SIZED_LOCATIONS = 2048;
const BYTES_PER_EVENT = 14;
const COPY_WHOLE = "Copy the whole result folder, or record the run again.";

/** The archive's other files are named after the anchor, unless somebody renamed that. */
async function archiveStem(anchor: string, files: Files): Promise<string> {
  const stem = anchor.replace(/\.[^./]*$/, "");
  if (await files.stat(`${stem}.def`)) return stem;
  const entries = await files.list(folderOf(anchor));
  const names = new Set(entries.map(({ name }) => name));
  const stems = entries.filter(({ name, isFolder }) => isFolder && names.has(`${name}.def`)).map(({ name }) => name);
  if (stems.length === 1) return joinPath(folderOf(anchor), stems[0]);
  if (stems.length === 0)
    throw new InputError(`${anchor}: its definitions, ${nameOf(stem)}.def, are missing. ${COPY_WHOLE}`);
  throw new InputError(`${anchor}: it could belong to ${stems.join(".def or ")}.def. Name it after the right one.`);
}

async function orRefuse<T>(path: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw error instanceof Malformed ? new InputError(`${path} is damaged: ${error.message}. ${COPY_WHOLE}`) : error;
  }
}

async function locationFiles(
  folder: string,
  raw: GlobalDefinitions,
  system: System,
  files: Files,
  needsDefinitions: boolean,
): Promise<LocationFiles[]> {
  if (!(await files.stat(folder))?.isFolder)
    throw new InputError(`${folder}: the folder of event files is missing. ${COPY_WHOLE}`);
  const present = new Set((await files.list(folder)).map(({ name }) => name));
  if (!system.ids.some((id) => present.has(`${id}.evt`)))
    throw new InputError(`${folder}: the event files are missing. ${COPY_WHOLE}`);
  return system.ids.map((id, location) => {
    const { rank } = system.locations[location];
    // Not every producer counts its events, so a rank's main thread needs a file whatever the count.
    const isMain = system.ranks > 1 && system.locations[location - 1]?.rank !== rank;
    const absent = raw.locations.get(id)?.events === 0 && !isMain ? "none" : "missing";
    return {
      name: `${id}`,
      rank,
      events: present.has(`${id}.evt`) ? "present" : absent,
      definitions: present.has(`${id}.def`) ? "present" : needsDefinitions && isMain ? "missing" : "none",
    };
  });
}

/** For a producer that gives no start time. Any timestamp of the run keeps the differences below 2^53. */
async function firstTimestamp(folder: string, parts: readonly LocationFiles[], files: Files): Promise<bigint> {
  for (const { name } of parts.filter(({ events }) => events === "present")) {
    const head = await readBytes(files, `${folder}/${name}.evt`, CHUNK_HEADER_BYTES + 9);
    if (head.length < CHUNK_HEADER_BYTES + 9 || head[CHUNK_HEADER_BYTES] !== Marker.Timestamp) continue;
    return new DataView(head.buffer, head.byteOffset).getBigUint64(CHUNK_HEADER_BYTES + 1, head[1] === LITTLE_ENDIAN);
  }
  return 0n;
}

function executablesProvider(strings: ReadonlyMap<number, string>): Provider {
  return {
    key: EXECUTABLES,
    async compute(run) {
      const { locations, rankProperties } = run.definitions;
      const executables = [...(rankProperties?.executable ?? [])];
      for (const [location, { program = -1 }] of (await run.get(EXTENTS)).locations.entries()) {
        executables[locations[location].rank] ??= strings.get(program);
      }
      return executables.map((name) => (name === UNKNOWN_PROGRAM ? undefined : name));
    },
  };
}

/** Reads an archive's definitions, given its anchor file. Events are read when something asks for them. */
export async function readOtf2(path: string, { files }: Host): Promise<RunData> {
  if (!(await files.stat(path))) {
    throw new InputError(
      `${path.replace(/\.otf2$/, "")}: these are the event files of an OTF2 trace. Give its anchor file, such as ` +
        "traces.otf2. If there is none, the run was killed before the trace was written: record it with " +
        '"rankscope record", which keeps what a killed run did.',
    );
  }
  const { metadata, isOurs, ...chunkSizes } = await orRefuse(path, async () =>
    parseAnchor(path, await readBytes(files, path, MAX_ANCHOR_BYTES)),
  );
  const folder = await archiveStem(path, files);
  const raw = new GlobalDefinitions(`${folder}.def`);
  const { ticksPerSecond, offset } = await orRefuse(`${folder}.def`, async () => {
    const chunks = new ChunkReader(files, new Uint8Array(chunkSizes.definitionChunkBytes));
    await chunks.readDefinitions(`${folder}.def`, chunkSizes.definitionChunkBytes, (type, record) =>
      raw.add(type, record),
    );
    if (!raw.clock || raw.clock.ticksPerSecond <= 0) throw new Malformed("it does not give the clock's resolution");
    if (raw.locations.size === 0) throw new Malformed("it defines no ranks");
    return raw.clock;
  });
  const system = resolveSystem(raw);
  const { regions, counters, tables } = resolveIds(raw, system, isOurs);
  // Score-P numbers regions for each process, so its events mean nothing without their location's definitions.
  const parts = await locationFiles(folder, raw, system, files, /^Score-P/.test(metadata.creator ?? ""));
  for (const [location, ending] of keptEndings(system, tables).entries()) {
    parts[location] = { ...parts[location], ...ending };
  }
  const bytes = Float64Array.from(
    system.ids,
    (id) => 1 + Math.max(0, raw.locations.get(id)?.events ?? 0) * BYTES_PER_EVENT,
  );
  for (const [location, { name }] of parts.length <= MAX_SIZED_LOCATIONS ? parts.entries() : []) {
    bytes[location] = (await files.stat(`${folder}/${name}.evt`))?.size ?? 0;
  }
  const shared: Archive = {
    folder,
    ...chunkSizes,
    origin: offset || (await firstTimestamp(folder, parts, files)),
    tables,
    standIns: Object.values(STAND_INS)
      .map((standIn) => regions.findIndex(({ name }) => name === standIn))
      .filter((region) => region >= 0),
  };
  const { ranks, locations, rankProperties } = system;
  const kept = fromProperties(metadata);
  return {
    definitions: {
      ranks,
      locations,
      regions,
      communicators: tables.communicators,
      counters,
      system: system.system,
      rankProperties,
    },
    trace: { ticksPerSecond, decoder: otf2Decoder, shared, parts, bytes },
    ...kept,
    providers: [executablesProvider(raw.strings), ...kept.providers],
  };
}
