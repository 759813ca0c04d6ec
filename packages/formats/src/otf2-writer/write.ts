import { formatRanks, type Outputs, type Run, type Sink, type Warning, type WriteFile } from "@rankscope/core";
import { EXECUTABLES, EXTENTS } from "@rankscope/core/internal";
import { CUT_WITHIN, keptProperties, WRITTEN_PART } from "../export/kept.js";
import { type SelectedTrace, selectTrace } from "../export/selection.js";
import { ENDINGS, endingsProperty } from "../otf2/kept-endings.js";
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
  trace: SelectedTrace,
  writer: EventWriter,
  locations: number,
  file: WriteFile,
): Promise<void> {
  const noDefinitions = new FieldWriter(32).header().fixed64(1).fixed64(0).endOfFile();
  let output = await openOutput(file, "traces/0.evt");
  try {
    await trace.visit({
      begin: (location) => writer.begin(location, output.sink),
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

/** Warnings that the written events give again. */
const NOT_KEPT = [
  "unfinished-regions",
  "measurement-off",
  "buffer-flush",
  "unmatched-messages",
  "unmatched-collectives",
];

async function keptWarnings(run: Run): Promise<Warning[]> {
  const isDamaged = (await run.get(EXTENTS)).locations.some(({ damage }) => damage);
  const keepsClocks = run.settings.correctClocks === false;
  const notKept = [...NOT_KEPT, isDamaged && "incomplete-events", keepsClocks && "clock-violations"];
  return run.warnings.filter(({ code }) => !notKept.includes(code));
}

/** Writes the selected part of a trace as the archive `path`/traces.otf2, one chunk at a time. */
export async function writeOtf2(run: Run, path: string, outputs: Outputs): Promise<void> {
  const trace = await selectTrace(run);
  const warnings = [...(trace.warning ? [trace.warning] : []), ...(await keptWarnings(run))];
  const rankProperties = { ...run.definitions.rankProperties };
  if (run.has(EXECUTABLES)) rankProperties.executable = await run.get(EXECUTABLES);
  rankProperties[ENDINGS] = await endingsProperty(run);
  if (trace.ranks.some((rank, place) => rank !== place)) {
    rankProperties["original rank"] ??= Array.from({ length: run.definitions.ranks }, (_, rank) => `${rank}`);
    const message = `The written trace numbers ${formatRanks([...trace.ranks])} from 0, in that order.`;
    run.warn({ code: WRITTEN_PART, message });
    warnings.push({ code: "ranks-renumbered", message });
  }
  const { [CUT_WITHIN]: _, ...metadata } = run.metadata;
  // The anchor has room only for the first ones.
  const properties = { ...keptProperties(run, warnings), ...metadata };
  const definitions = { ...run.definitions, regions: trace.regions, rankProperties };
  const references = new References(definitions, trace.ranks);
  const events = new EventWriter(references, Math.max(0, -Math.floor(trace.start)));
  await outputs.folder(path, async (file) => {
    await writeEvents(trace, events, references.locations.length, file);
    const writer = new DefinitionWriter(definitions, references);
    const clock = {
      ticksPerSecond: run.ticksPerSecond,
      start: Math.min(events.earliest, events.latest),
      end: events.latest,
    };
    await file("traces.def", (sink) => writer.write(sink, clock, events.counts));
    await file("traces.otf2", (sink) => sink(anchorFile(references.locations.length, writer.count, properties)));
  });
}
