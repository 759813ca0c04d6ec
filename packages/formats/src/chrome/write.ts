import { type EventBatch, EventKind, type Outputs, type Run, type Sink } from "@rankscope/core";
import { pause } from "@rankscope/core/internal";
import type { Cut } from "../export/cut.js";
import { keptProperties } from "../export/kept.js";
import { writeNamedFile } from "../export/named-file.js";
import { cutTrace, type SelectedTrace } from "../export/selection.js";

const ARROWS_BETWEEN_PAUSES = 4096;

/** Writes one event a line. A rank is a process, and a location a thread of it. */
class ChromeWriter {
  private separator = "\n";
  /** By region: the members that name it. */
  private readonly regions: readonly string[];
  private readonly nanosecondsPerTick: number;

  constructor(
    private readonly run: Run,
    private readonly trace: SelectedTrace,
    private readonly write: Sink,
  ) {
    this.regions = trace.regions.map(({ name, paradigm }) => `"name":${JSON.stringify(name)},"cat":"${paradigm}"`);
    this.nanosecondsPerTick = 1e9 / run.ticksPerSecond;
    const kept = keptProperties(run, [...(trace.warning ? [trace.warning] : []), ...run.warnings]);
    write(`{"displayTimeUnit":"ns","otherData":${JSON.stringify({ rankscope: kept })},"traceEvents":[`);
  }

  describe(location: number): void {
    const { locations, system } = this.run.definitions;
    const { name, kind, rank } = locations[location];
    const metadata = (what: string, args: object): void =>
      this.add(`"ph":"M","name":"${what}",${this.placeOf(location)},"args":${JSON.stringify(args)}`);
    if (locations[location - 1]?.rank !== rank) {
      const node = system.nodes[system.nodeOfRank[rank]];
      metadata("process_name", { name: node ? `rank ${rank} on ${node}` : `rank ${rank}` });
      metadata("process_sort_index", { sort_index: rank });
    }
    metadata("thread_name", { name, kind });
  }

  calls(location: number, { length, kind, time, ref }: EventBatch): void {
    const place = this.placeOf(location);
    for (let at = 0; at < length; at++) {
      if (kind[at] === EventKind.Enter)
        this.add(`"ph":"B",${this.regions[ref[at]]},${place},"ts":${this.microseconds(time[at])}`);
      else if (kind[at] === EventKind.Leave) this.add(`"ph":"E",${place},"ts":${this.microseconds(time[at])}`);
    }
  }

  /** An arrow from the call that starts each message to the call that completes it. */
  async arrows(cut: Cut): Promise<void> {
    const { sends, receives, calls } = cut.communication;
    for (const [location, first] of sends.first.entries()) {
      for (let send = first; send < sends.end[location]; send++) {
        if (send % ARROWS_BETWEEN_PAUSES === 0) await pause();
        const receive = sends.receive.get(send);
        if (receive < 0 || !cut.keepsSend(send)) continue;
        const complete = receives.completeCall.get(receive);
        const flow = `"name":"message","cat":"message","id":${send + 1}`;
        const args = `"args":{"bytes":${sends.bytes.get(send)},"tag":${sends.tag.get(send)}}`;
        const sent = this.inside(cut, sends.call.get(send), sends.time.get(send));
        const received = this.inside(cut, complete, receives.time.get(receive));
        this.add(`"ph":"s",${flow},${this.placeOf(location)},"ts":${sent},${args}`);
        this.add(`"ph":"f","bp":"e",${flow},${this.placeOf(calls.locationOf(complete))},"ts":${received}`);
      }
    }
  }

  finish(): void {
    this.write("\n]}\n");
  }

  /** An arrow's end binds to the call that is open at its time, which at the call's own edge is another. */
  private inside({ communication: { calls } }: Cut, call: number, time: number): number {
    const [enter, leave] = [calls.enter.get(call), calls.leave.get(call)];
    const margin = Math.min(1 / this.nanosecondsPerTick, (leave - enter) / 2);
    return this.microseconds(Math.min(Math.max(time, enter + margin), leave - margin));
  }

  /** Perfetto takes process and thread 0 for the kernel's idle task, so both count from 1. */
  private placeOf(location: number): string {
    return `"pid":${this.run.definitions.locations[location].rank + 1},"tid":${this.run.definitions.ranks + location + 1}`;
  }

  private microseconds(time: number): number {
    return Math.round((time - this.trace.start) * this.nanosecondsPerTick) / 1000;
  }

  private add(members: string): void {
    this.write(`${this.separator}{${members}}`);
    this.separator = ",\n";
  }
}

/** Writes the selected part of a trace. Times count from the whole run's first event, on corrected clocks. */
export async function writeChrome(run: Run, path: string, outputs: Outputs): Promise<void> {
  const trace = await cutTrace(run);
  await writeNamedFile(outputs, path, async (write) => {
    const writer = new ChromeWriter(run, trace, write);
    let current = 0;
    await trace.visit({
      begin(location) {
        current = location;
        writer.describe(location);
      },
      consume: (events) => writer.calls(current, events),
      end: pause,
    });
    await writer.arrows(trace.cut);
    writer.finish();
  });
}
