import type { Host } from "../contracts/host.js";
import type { Key, Provider } from "../contracts/key.js";
import type { Analysis, Plugin, RunData } from "../contracts/plugin.js";
import type { Result, Warning } from "../contracts/result.js";
import { InputError } from "../errors.js";
import { COMMUNICATION, EXECUTABLES, PROFILE } from "../keys/run.js";
import { CallTree } from "../model/call-tree.js";
import { type Definitions, firstLocations } from "../model/definitions.js";
import type { Trace } from "../model/trace.js";
import type { Collected, Collector, EventVisitor, Layouts } from "../pipeline/collector.js";
import { Passes, type Review } from "../pipeline/passes.js";
import type { Portable } from "../pipeline/portable.js";
import { createScanner, type Extent } from "../pipeline/scanner.js";
import { scanSetup, scanTarget } from "../pipeline/stage-one.js";
import type { TimeMaps } from "../pipeline/time-map.js";
import { suggestion } from "../suggest.js";
import { analyze, outputsOf } from "./analyze.js";
import { narrowProfile } from "./profile.js";
import { scopeProvider, traceProviders } from "./providers.js";
import type { Selection } from "./scope.js";

/** How runs are analysed, whatever the analysis. */
export interface Settings {
  /** Refuse input that would need a repair. */
  readonly strict?: boolean;
  /** Whether clocks that contradict the messages are corrected. They are by default. */
  readonly correctClocks?: boolean;
  /** The share of the run below which a problem is no finding. */
  readonly minShare?: number;
  /** How many steps the real job has, of which the run shows a few. */
  readonly productionSteps?: number;
  /** Named sets of ranks that run different programs. */
  readonly groups?: Readonly<Record<string, readonly number[]>>;
}

const DEFAULT_MIN_SHARE = 0.02;

export function minShareOf({ settings }: Run): number {
  return settings.minShare ?? DEFAULT_MIN_SHARE;
}

export interface RunSetup {
  readonly path: string;
  readonly format: string;
  readonly data: RunData;
  readonly host: Host;
  readonly plugins?: readonly Plugin[];
  readonly settings?: Settings;
}

/** What the narrowed views of a run share. */
interface Whole {
  run?: Run;
  readonly callTree: CallTree;
  readonly passes?: Passes;
  /** Set for a replayed timeline, which needs no check of its clocks. */
  readonly isRetimed: boolean;
  readonly providers: ReadonlyMap<string, Provider>;
  readonly warnings: Warning[];
}

function createWhole({ path, data, host, plugins = [] }: RunSetup, callTree: CallTree, timeMaps: TimeMaps[]): Whole {
  const providers: Provider[] = [
    scopeProvider,
    { key: EXECUTABLES, compute: async () => data.definitions.rankProperties?.executable ?? [] },
    ...("trace" in data
      ? traceProviders
      : [{ key: PROFILE, narrowed: true, compute: (run: Run) => narrowProfile(run, data.profile) }]),
    ...plugins.flatMap((plugin) => plugin.providers ?? []),
    ...(data.providers ?? []),
  ];
  const { definitions } = data;
  return {
    callTree,
    passes:
      "trace" in data ? new Passes({ path, definitions, callTree, trace: data.trace, timeMaps }, host) : undefined,
    isRetimed: timeMaps.length > 0,
    providers: new Map(providers.map((provider) => [provider.key.name, provider])),
    warnings: [...(data.warnings ?? [])],
  };
}

/** One measured run, of any format. Everything derived from it is computed once, and asked for by key. */
export class Run {
  readonly path: string;
  readonly format: string;
  readonly definitions: Definitions;
  /** A trace's tree is complete once any of its data has been computed. */
  readonly callTree: CallTree;
  readonly metadata: Readonly<Record<string, string>>;
  /** Undefined for a profile. */
  readonly trace?: Trace;
  readonly ticksPerSecond: number;
  readonly host: Host;
  readonly plugins: readonly Plugin[];
  readonly settings: Settings;
  /** The same run with nothing narrowed. */
  readonly whole: Run;
  private readonly cache = new Map<string, { value: Promise<unknown>; passesBefore: number }>();

  private constructor(
    private readonly setup: RunSetup,
    private readonly shared: Whole,
    readonly selection: Selection,
  ) {
    const { data } = setup;
    this.path = setup.path;
    this.format = setup.format;
    this.definitions = data.definitions;
    this.callTree = shared.callTree;
    this.metadata = data.metadata ?? {};
    this.trace = "trace" in data ? data.trace : undefined;
    this.ticksPerSecond = this.trace?.ticksPerSecond ?? 1;
    this.host = setup.host;
    this.plugins = setup.plugins ?? [];
    this.settings = setup.settings ?? {};
    shared.run ??= this;
    this.whole = shared.run;
  }

  static create(setup: RunSetup): Run {
    const callTree = "callTree" in setup.data ? setup.data.callTree : new CallTree();
    return new Run(setup, createWhole(setup, callTree, []), {});
  }

  /** What has been found missing or repaired so far. */
  get warnings(): readonly Warning[] {
    return this.shared.warnings;
  }

  warn(warning: Warning): void {
    const isKnown = this.warnings.some(({ code, message }) => code === warning.code && message === warning.message);
    if (!isKnown) this.shared.warnings.push(warning);
  }

  /** With the `strict` setting, throws if what was read so far needed a repair. */
  refuseRepairsIfStrict(): void {
    const repair = this.settings.strict && this.warnings.find((warning) => warning.repair);
    if (repair) throw new InputError(`${this.path}: refused by --strict. ${repair.message}`);
  }

  /** Whether anything provides the key. */
  has({ name }: Key<unknown>): boolean {
    return this.shared.providers.has(name);
  }

  get<T>(key: Key<T>): Promise<T> {
    const provider = this.shared.providers.get(key.name);
    if (!provider) {
      const cause = this.trace ? "none of the loaded plugins provides it" : "this is a profile. Record a trace";
      return Promise.reject(new InputError(`${this.path}: "${key.name}" is needed, but ${cause}.`));
    }
    if (!provider.narrowed && this.whole !== this) return this.whole.get(key);
    const { begun = 0, validFrom = 0, doubt } = this.shared.passes ?? {};
    const known = this.cache.get(key.name);
    if (known && doubt) return doubt.then(() => this.get(key));
    if (known && known.passesBefore >= validFrom) return known.value as Promise<T>;
    this.prefetch(provider.needs ?? []);
    const value = provider.compute(this);
    this.cache.set(key.name, { value, passesBefore: begun });
    return value as Promise<T>;
  }

  /** Starts on keys that will be asked for, so that their collectors share one pass over the events. */
  prefetch(keys: readonly Key<unknown>[]): void {
    // A failure is reported to whoever asks for the key.
    for (const key of keys) if (this.has(key)) this.get(key).catch(() => undefined);
  }

  /** Runs a collector over every location of the whole run, on as many threads as there are. It is not cached. */
  async collect<Options, Tables extends Layouts, Value>(
    collector: Portable<Collector<Options, Tables, Value>>,
    options: Options,
  ): Promise<Collected<Tables, Value>> {
    return (await this.passes.collect({ collector, options })) as Collected<Tables, Value>;
  }

  /** For the provider of COMMUNICATION: as `collect`, and `review` may correct the clocks of the whole run. */
  async collectReviewed<Tables extends Layouts, Value>(
    collector: Portable<Collector<null, Tables, Value>>,
    review: Review<Collected<Tables, Value>>,
  ): Promise<Collected<Tables, Value>> {
    const reviewer = this.shared.isRetimed ? undefined : (review as Review<Collected<Layouts, unknown>>);
    return (await this.passes.collect({ collector, options: null }, reviewer)) as Collected<Tables, Value>;
  }

  /** For the provider of EXTENTS. */
  scan(): Promise<Extent[]> {
    return this.passes.extents();
  }

  /** Shows `visitor` every event of some ranks, or of all, on this thread. Its call paths are those of `callTree`. */
  async events(visitor: EventVisitor<void | Promise<void>>, ranks?: readonly number[]): Promise<void> {
    const { source } = this.passes;
    const scan = await createScanner(scanSetup(source), this.callTree, this.host.files);
    const first = firstLocations(this.definitions);
    for (const rank of ranks ?? first.subarray(1).keys()) {
      for (let location = first[rank]; location < first[rank + 1]; location++) {
        await scan(scanTarget(source, location), [visitor]);
        await visitor.end();
      }
    }
  }

  /** A view that reports only the selection. It shares everything that was computed on the whole run. */
  narrow(selection: Selection): Run {
    const merged = { ...this.selection, ...selection };
    return Object.values(merged).every((value) => value === undefined)
      ? this
      : new Run(this.setup, this.shared, merged);
  }

  /**
   * This run, once its clocks have been checked. Asking for COMMUNICATION does that too: whatever is asked for with
   * it or after it has corrected times.
   */
  async corrected(): Promise<Run> {
    await this.get(COMMUNICATION);
    return this;
  }

  /** The same events on another timeline. The maps start from the times of COMMUNICATION. */
  async retimed(timeMaps: TimeMaps): Promise<Run> {
    await this.corrected();
    this.refuseRepairsIfStrict();
    const whole = createWhole(this.setup, this.callTree, [...this.passes.source.timeMaps, timeMaps]);
    return new Run(this.setup, whole, {}).narrow(this.selection);
  }

  analyze<Options>(analysis: Analysis<Options>, options: object = {}): Promise<Result> {
    return analyze(analysis, { runs: [this], options });
  }

  /** Writes the selected part of the run with one of the plugins' exporters. */
  async export(format: string, path: string): Promise<void> {
    const exporters = this.plugins.flatMap((plugin) => plugin.exporters ?? []);
    const exporter = exporters.find(({ name }) => name === format.toLowerCase());
    const known = exporters.map(({ name }) => name);
    if (!exporter)
      throw new InputError(
        `Cannot write "${format}". The formats are: ${known.join(", ")}.${suggestion(format, known)}`,
      );
    this.refuseRepairsIfStrict();
    await exporter.write(this, path, outputsOf(this.host));
  }

  private get passes(): Passes {
    if (this.shared.passes) return this.shared.passes;
    throw new InputError(`${this.path}: this is a profile, which has no events. Record a trace.`);
  }
}
