import { ANCHOR_MAGIC, CREATOR, PROPERTY_PREFIX } from "../otf2/records.js";
import { encodeText, FieldWriter } from "./bytes.js";
import { DEFINITION_CHUNK_BYTES } from "./definitions.js";
import { EVENT_CHUNK_BYTES } from "./events.js";

/** The anchor's own format, the trace's, and OTF2 3.0.0. */
const VERSIONS = [3, 2, 3, 0, 0];
const POSIX_FILES = 1;
const UNCOMPRESSED = 1;
const FIXED_BYTES = 128;
/** OTF2 reads an anchor into one buffer of 256 KiB. */
const MAX_PROPERTY_BYTES = 200 << 10;
const MAX_VALUE_LENGTH = 16 << 10;

function properties(metadata: Readonly<Record<string, string>>): Uint8Array[][] {
  const named = new Map(
    Object.entries(metadata).map(([name, value]) => [name.toUpperCase().replace(/[^A-Z0-9]/g, "_"), value]),
  );
  let bytes = 0;
  return [...named]
    .filter(([name, value]) => name && value)
    .map(([name, value]) => [encodeText(PROPERTY_PREFIX + name), encodeText(value.slice(0, MAX_VALUE_LENGTH))])
    .filter(([name, value]) => {
      bytes += name.length + value.length + 2;
      return bytes <= MAX_PROPERTY_BYTES;
    });
}

export function anchorFile(
  locations: number,
  definitions: number,
  metadata: Readonly<Record<string, string>>,
): Uint8Array {
  const out = new FieldWriter(FIXED_BYTES + MAX_PROPERTY_BYTES).header().text(encodeText(ANCHOR_MAGIC.slice(0, -1)));
  for (const version of VERSIONS) out.byte(version);
  out.fixed64(EVENT_CHUNK_BYTES).fixed64(DEFINITION_CHUNK_BYTES).byte(POSIX_FILES).byte(UNCOMPRESSED);
  out.fixed64(locations).fixed64(definitions);
  const [machine, creator, description] = ["", CREATOR, ""];
  for (const text of [machine, creator, description]) out.text(encodeText(text));
  const pairs = properties(metadata);
  out.fixed32(pairs.length);
  for (const text of pairs.flat()) out.text(text);
  // The trace's id need only differ from 0, and a fixed one keeps the output reproducible.
  const [id, snapshots, thumbnails] = [1, 0, 0];
  return out.fixed64(id).fixed32(snapshots).fixed32(thumbnails).endOfFile();
}
