import type { Location } from "@rankscope/core";
import { naturalOrder } from "../spans/ranks.js";
import type { Track, Tracks } from "./tracks.js";

/** A thread or stream. It has several tracks where a tracer keeps each layer of its calls apart. */
export interface Strand extends Pick<Location, "name" | "kind"> {
  readonly tracks: Track[];
}

/** rocprofiler's "processes" are the layers of one process. */
const LAYER = /^(CPU \w+ API|Markers and Ranges)$/;
/** As PyTorch labels accelerators, and as rocprofiler and XLA name them. */
const DEVICE = /^((GPU|XPU|NPU|HPU|TPU|MLU|MTIA) ?\d*|COPY|\/device:[GTX]PU:\d+.*)$/;
const KINDS: readonly Location["kind"][] = ["thread", "device", "metric"];

function strandOf(track: Track, { processNames, processLabels, threads }: Tracks, withStreams: Set<string>): Strand {
  const { pid, tid, isStream } = track;
  const thread = threads.get(`${pid} ${tid}`);
  const device = [processLabels.get(pid), processNames.get(pid)].find((text) => DEVICE.test(text ?? ""));
  const isDevice = isStream || device !== undefined;
  // Where categories tell the streams, a device's other tracks show its runtime and not its work.
  const overlay = track.overlay ?? (device && !isStream && withStreams.has(pid) ? "runtime" : undefined);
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
  const withStreams = new Set(tracks.filter(({ isStream }) => isStream).map(({ pid }) => pid));
  for (const track of tracks) {
    const strand = strandOf(track, file, withStreams);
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
