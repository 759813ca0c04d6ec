import type { CallTree, EventBatch, EventVisitor, Files, Region, Trace } from "@rankscope/core";
import type { Extent } from "@rankscope/core/internal";
import { callKindOf, type Decoder, loadPortable, type TimeMap } from "@rankscope/core/internal";
import { createSharedBatch } from "../kernels/batch-kernel.js";
import { DeviceMarks, type DeviceRole } from "./device-marks.js";
import { Retiming } from "./retiming.js";
import { StackWalk } from "./stack-walk.js";

/** What scanning needs to know of the whole run. */
export interface ScanSetup extends Pick<Trace, "decoder" | "shared"> {
  readonly path: string;
  readonly regions: readonly Region[];
}

/** What it needs to know of one location. */
export interface ScanTarget {
  readonly location: number;
  readonly isMainThread: boolean;
  readonly deviceRole?: DeviceRole;
  readonly part: unknown;
  /** Applied one after the other. */
  readonly timeMaps: readonly TimeMap[];
}

/** Decodes a location, walks its stack and feeds the visitors, whose `end` is left to the caller. */
export type Scan = (target: ScanTarget, visitors: readonly EventVisitor<unknown>[]) => Promise<Extent>;

export async function createScanner(
  setup: ScanSetup,
  tree: CallTree,
  files: Files,
  batch = createSharedBatch(),
): Promise<Scan> {
  const decoder = (await loadPortable(setup.decoder)) as Decoder<unknown, unknown>;
  const decode = decoder(setup.shared, files);
  let listeners: readonly EventVisitor<unknown>[] = [];
  let retimings: Retiming[] = [];
  let start = Number.NaN;
  let end = Number.NaN;
  let deviceMarks: DeviceMarks | undefined;
  let marks: DeviceMarks | undefined;

  const deliver = (events: EventBatch): void => {
    for (const retiming of retimings) retiming.apply(events);
    if (Number.isNaN(start)) start = events.time[0];
    end = events.time[events.length - 1];
    for (const listener of listeners) listener.consume(events);
  };
  const walk = new StackWalk(batch, tree, Uint8Array.from(setup.regions, callKindOf), setup.path, (events) =>
    marks ? marks.consume(events) : deliver(events),
  );
  const emit = (): void => {
    walk.consume();
    batch.length = 0;
  };

  return async ({ location, isMainThread, deviceRole, part, timeMaps }, visitors) => {
    listeners = visitors;
    retimings = timeMaps.map((map) => new Retiming(map));
    start = end = Number.NaN;
    walk.begin(isMainThread);
    if (deviceRole) deviceMarks ??= new DeviceMarks(setup.regions, deliver);
    marks = deviceRole && deviceMarks;
    if (deviceRole) marks?.begin(deviceRole);
    for (const visitor of visitors) visitor.begin(location);
    const decoded = await decode(part, batch, emit);
    const repairs = walk.end();
    if (decoded.leftOpen && !decoded.damage) repairs.unfinished = [...decoded.leftOpen];
    // Spreading two objects takes several times as long, which shows with many ranks.
    return Object.assign(repairs, decoded, { start, end });
  };
}
