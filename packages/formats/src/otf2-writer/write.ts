import { EXECUTABLES, formatRanks, type Outputs, type Run, type Sink, type WriteFile } from "@rankscope/core";
import { type SelectedTrace, selectTrace } from "../export/selection.js";
import { ENDINGS, endingsProperty } from "../otf2/kept-endings.js";
import { warningProperties } from "../otf2/kept-warnings.js";
import { anchorFile } from "./anchor.js";
import { FieldWriter } from "./bytes.js";
import { DefinitionWriter } from "./definitions.js";
import { EventWriter } from "./events.js";
import { References } from "./references.js";

interface OpenOutput {
  readonly sink: Sink;
  close(): Promise<void>;
}

/** Keeps a file open between the calls of an event visitor. */
function openOutput(file: WriteFile, path: string): Promise<OpenOutput> {
  return new Promise((opened, failed) => {
    const written: Promise<void> = file(path, (sink) => {
      return new Promise((filled) => {
        const close = (): Promise<void> => {
          filled();
          return written;
        };
        opened({ sink, close });
      });
    });
    written.catch(failed);
  });
}

async function writeEvents(
  run: Run,
  trace: SelectedTrace,
  writer: EventWriter,
  locations: number,
  file: WriteFile,
): Promise<void> {
  const noDefinitions = new FieldWriter(32).header().fixed64(1).fixed64(0).endOfFile();
  let output = await openOutput(file, "traces/0.evt");
  try {
    await trace.visit({
      begin: (location) => writer.begin(run.definitions.locations[location].rank, output.sink),
      consume: (events) => writer.write(events),
      async end() {
        writer.end();
        await output.close();
        const written = writer.counts.length;
        await file(`traces/${written - 1}.def`, (sink) => sink(noDefinitions));
        if (written < locations) output = await openOutput(file, `traces/${written}.evt`);
      },
    });
  } finally {
    await output.close();
  }
}

/** Writes the selected part of a trace as the archive `path`/traces.otf2, one chunk at a time. */
export async function writeOtf2(run: Run, path: string, outputs: Outputs): Promise<void> {
  const trace = await selectTrace(run);
  await outputs.folder(path, async (file) => {
    const rankProperties = { ...run.definitions.rankProperties };
    if (run.has(EXECUTABLES)) rankProperties.executable = await run.get(EXECUTABLES);
    rankProperties[ENDINGS] = await endingsProperty(run);
    if (trace.ranks.some((rank, place) => rank !== place)) {
      rankProperties["original rank"] ??= Array.from({ length: run.definitions.ranks }, (_, rank) => `${rank}`);
      const message = `The written trace numbers ${formatRanks([...trace.ranks])} from 0, in that order.`;
      run.warn({ code: "ranks-renumbered", message });
    }
    const definitions = { ...run.definitions, rankProperties };
    const references = new References(definitions, trace.ranks);
    const shift = Math.max(0, -Math.floor(trace.start));
    const events = new EventWriter(references, shift);
    await writeEvents(run, trace, events, references.locations.length, file);

    const writer = new DefinitionWriter(definitions, references);
    const clock = {
      ticksPerSecond: run.ticksPerSecond,
      start: Math.min(events.earliest, events.latest),
      end: events.latest,
    };
    await file("traces.def", (sink) => writer.write(sink, clock, events.counts));
    const properties = { ...warningProperties(run.warnings), ...run.metadata };
    await file("traces.otf2", (sink) => sink(anchorFile(references.locations.length, writer.count, properties)));
  });
}
