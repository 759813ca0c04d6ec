import type { Location } from "@rankscope/core";
import type { Track, Tracks } from "./tracks.js";

/** A thread or stream. It has several tracks where a tracer keeps each layer of its calls apart. */
export interface Strand extends Pick<Location, "name" | "kind"> {
  readonly tracks: Track[];
}

/** rocprofiler's "processes" are the layers of one process. */
const LAYER = /^(CPU \w+ API|Markers and Ranges)$/;
const DEVICE = /^(GPU ?\d*|COPY)$/;
const KINDS: readonly Location["kind"][] = ["thread", "device", "metric"];

export const naturalOrder = (a: string, b: string): number =>
  Number(a) - Number(b) || a.localeCompare(b, "en", { numeric: true });

function strandOf(track: Track, { processNames, processLabels, threads }: Tracks): Strand {
  const { pid, tid, overlay, isStream } = track;
  const thread = threads.get(`${pid} ${tid}`);
  const device = [processLabels.get(pid), processNames.get(pid)].find((text) => DEVICE.test(text ?? ""));
  const isDevice = isStream || device !== undefined;
  const name = [device, thread?.name?.trim() || `${isDevice ? "stream" : "thread"} ${tid}`, overlay && `(${overlay})`];
  const kind = overlay ? "metric" : (KINDS.find((known) => known === thread?.kind) ?? (isDevice ? "device" : "thread"));
  return { name: name.filter(Boolean).join(" "), kind, tracks: [track] };
}

/** A file's processes in order, each with its main thread first. Streams go to the process that feeds them. */
export function processesOf(file: Tracks): Strand[][] {
  const { processNames } = file;
  const isMain = ({ pid, tid }: Track): number => Number(pid === tid);
  const tracks = file.all.toSorted(
    (a, b) => naturalOrder(a.pid, b.pid) || isMain(b) - isMain(a) || naturalOrder(a.tid, b.tid),
  );
  const hosts = new Map<string, Map<string, Strand>>();
  const guests: Strand[] = [];
  for (const track of tracks) {
    const strand = strandOf(track, file);
    if (strand.kind !== "thread") {
      guests.push(strand);
      continue;
    }
    const pid = LAYER.test(processNames.get(track.pid) ?? "") ? "layers" : track.pid;
    const threads = hosts.get(pid) ?? new Map<string, Strand>();
    hosts.set(pid, threads);
    threads.get(track.tid)?.tracks.push(track) ?? threads.set(track.tid, strand);
  }
  const processes = new Map([...hosts].map(([pid, threads]) => [pid, [...threads.values()]]));
  // PyTorch gives a device the name of its process.
  const byName = new Map([...processes].map(([pid, strands]) => [processNames.get(pid) ?? pid, strands]));
  if (processes.size === 0) processes.set("", []);
  const [first] = processes.values();
  for (const strand of guests.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))) {
    const { pid } = strand.tracks[0];
    (processes.get(pid) ?? byName.get(processNames.get(pid) ?? pid) ?? first).push(strand);
  }
  // Every rank has a main thread, even if only its device was traced.
  if (first[0]?.kind !== "thread") first.unshift({ name: "host", kind: "thread", tracks: [] });
  return [...processes.values()];
}
