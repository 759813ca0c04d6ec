import type {
  Analysis,
  Collected,
  Collector,
  EventVisitor,
  Host,
  Key,
  Plugin,
  Portable,
  Provider,
  Result,
  Run,
  RunData,
  Selection,
  Settings,
  Trace,
  Warning,
} from "@rankscope/core";
import { analyze, CallTree, COMMUNICATION, type Definitions, InputError, PROFILE } from "@rankscope/core";
import type { Layouts, TimeMaps } from "@rankscope/core/internal";
import {
  checkRules,
  EXECUTABLES,
  firstLocations,
  outputsOf,
  SELECTION_RULES,
  suggestion,
} from "@rankscope/core/internal";
import { Passes } from "../scan/passes.js";
import { createScanner } from "../scan/scanner.js";
import { scanSetup, scanTarget } from "../scan/stage-one.js";
import { narrowProfile } from "./profile.js";
import { scopeProvider, traceProviders } from "./providers.js";
import { withoutSecrets } from "./secrets.js";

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
  readonly providers: Map<string, Provider>;
  readonly warnings: Warning[];
}

function createWhole({ path, data, host, plugins = [] }: RunSetup, callTree: CallTree, timeMaps: TimeMaps[]): Whole {
  const { definitions } = data;
  const passes =
    "trace" in data ? new Passes({ path, definitions, callTree, trace: data.trace, timeMaps }, host) : undefined;
  const providers: Provider[] = [
    scopeProvider,
    { key: EXECUTABLES, compute: async () => data.definitions.rankProperties?.executable ?? [] },
    ...("trace" in data
      ? traceProviders(passes as Passes)
      : [{ key: PROFILE, narrowed: true, compute: (run: Run) => narrowProfile(run, data.profile) }]),
    ...plugins.flatMap((plugin) => plugin.providers ?? []),
    ...(data.providers ?? []),
  ];
  return {
    callTree,
    passes,
    providers: new Map(providers.map((provider) => [provider.key.name, provider])),
    warnings: [...(data.warnings ?? [])],
  };
}

class OpenRun implements Run {
  readonly path: string;
  readonly format: string;
  readonly definitions: Definitions;
  readonly callTree: CallTree;
  readonly metadata: Readonly<Record<string, string>>;
  readonly trace?: Trace;
  readonly ticksPerSecond: number;
  readonly host: Host;
  readonly plugins: readonly Plugin[];
  readonly settings: Settings;
  readonly whole: Run;
  private readonly cache = new Map<string, { value: Promise<unknown>; passesBefore: number }>();

  constructor(
    private readonly setup: RunSetup,
    private readonly shared: Whole,
    readonly selection: Selection,
  ) {
    const { data } = setup;
    this.path = setup.path;
    this.format = setup.format;
    this.definitions = data.definitions;
    this.callTree = shared.callTree;
    this.metadata = withoutSecrets(data.metadata ?? {});
    this.trace = "trace" in data ? data.trace : undefined;
    this.ticksPerSecond = this.trace?.ticksPerSecond ?? 1;
    this.host = setup.host;
    this.plugins = setup.plugins ?? [];
    this.settings = setup.settings ?? {};
    shared.run ??= this;
    this.whole = shared.run;
  }

  get warnings(): readonly Warning[] {
    return this.shared.warnings;
  }

  warn(warning: Warning): void {
    const isKnown = this.warnings.some(({ code, message }) => code === warning.code && message === warning.message);
    if (!isKnown) this.shared.warnings.push(warning);
  }

  refuseRepairsIfStrict(): void {
    const repair = this.settings.strict && this.warnings.find((warning) => warning.repair);
    if (repair) throw new InputError(`${this.path}: refused by --strict. ${repair.message}`);
  }

  provide(providers: readonly Provider[]): void {
    const known = this.shared.providers;
    for (const provider of providers.filter(({ key }) => !known.has(key.name))) {
      known.set(provider.key.name, provider);
      // What was computed without this key has to be computed again.
      for (const { key, needs } of known.values()) {
        if (!needs?.some(({ name }) => name === provider.key.name)) continue;
        this.cache.delete(key.name);
        (this.whole as OpenRun).cache.delete(key.name);
      }
    }
  }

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
    const value = this.compute(provider);
    this.cache.set(key.name, { value, passesBefore: begun });
    return value as Promise<T>;
  }

  prefetch(keys: readonly Key<unknown>[]): void {
    // A failure is reported to whoever asks for the key.
    for (const key of keys) if (this.has(key)) this.get(key).catch(() => undefined);
  }

  async collect<Options, Tables extends Layouts, Value>(
    collector: Portable<Collector<Options, Tables, Value>>,
    options: Options,
  ): Promise<Collected<Tables, Value>> {
    return (await this.passes.collect({ collector, options })) as Collected<Tables, Value>;
  }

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

  narrow(selection: Selection): Run {
    checkRules("narrow", selection, SELECTION_RULES);
    const merged = { ...this.selection, ...selection };
    return Object.values(merged).every((value) => value === undefined)
      ? this
      : new OpenRun(this.setup, this.shared, merged);
  }

  async corrected(): Promise<Run> {
    await this.get(COMMUNICATION);
    return this;
  }

  async retimed(timeMaps: TimeMaps): Promise<Run> {
    await this.corrected();
    this.refuseRepairsIfStrict();
    const whole = createWhole(this.setup, this.callTree, [...this.passes.source.timeMaps, timeMaps]);
    const run = new OpenRun(this.setup, whole, {});
    run.provide([...this.shared.providers.values()]);
    return run.narrow(this.selection);
  }

  analyze<Options>(analysis: Analysis<Options>, options: object = {}): Promise<Result> {
    return analyze(analysis, { runs: [this], options });
  }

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

  private compute(provider: Provider): Promise<unknown> {
    const release = provider.collects?.(this) ? this.shared.passes?.announce() : undefined;
    const value = provider.compute(this, (collector, options) => {
      release?.();
      return this.collect(collector, options);
    });
    // A provider may fail, or find that it has nothing to collect.
    if (release) value.then(release, release);
    return value;
  }

  private get passes(): Passes {
    if (this.shared.passes) return this.shared.passes;
    throw new InputError(`${this.path}: this is a profile, which has no events. Record a trace.`);
  }
}

export function createRun(setup: RunSetup): Run {
  const callTree = "callTree" in setup.data ? setup.data.callTree : new CallTree();
  return new OpenRun(setup, createWhole(setup, callTree, []), {}).narrow(setup.data.selection ?? {});
}
