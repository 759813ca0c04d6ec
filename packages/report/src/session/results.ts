import { type Analysis, analyze, isInputError, PROFILE, type Result, type Run } from "@rankscope/core";
import { flagOf, messageOf } from "@rankscope/core/internal";
import { Palette } from "../charts/palette.js";
import { learnColours } from "./call-tree.js";
import { affordableNetworks, type Effort } from "./effort.js";
import { renamed, renamer, runNames } from "./run-names.js";
import { NO_CONTENT, type Section, showResult } from "./section.js";
import { accountOf, loopsOf } from "./shape.js";

export const SUMMARY = "summary";

/** From where the time went to what a change would gain. Other analyses follow, in the order of their plugins. */
const ORDER = [SUMMARY, "profile", "messages", "waits", "causes", "ideal", "predict", "counters", "graph"];

export interface ResultOptions {
  /** Names of analyses to leave out. */
  readonly skip?: readonly string[];
  /** Options for every analysis that has them, such as `machine`. */
  readonly options?: Readonly<Record<string, unknown>>;
  /** Further options, by the name of the analysis that they are for. */
  readonly optionsOf?: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
  /** Where the program's source files are, if not where the runs say. */
  readonly sourceFolder?: string;
  /** Makes a run's path absolute, so that one opened as "." has a name. */
  readonly resolvePath?: (path: string) => string;
  /** Makes a trace of its own from the selected part of one, so that a long run is replayed on a sample. */
  readonly cutOut?: (part: Run) => Promise<Run>;
}

export interface Sample {
  readonly run: Run;
  /** As in "steps 496 to 505 of 1,000". */
  readonly name: string;
}

export function remembered<Key, Value>(
  cache: Pick<Map<Key, Value>, "has" | "get"> & { set(key: Key, value: Value): unknown },
  key: Key,
  compute: () => Value,
): Value {
  if (!cache.has(key)) cache.set(key, compute());
  return cache.get(key) as Value;
}

const optionNames = ({ options }: Analysis): string[] => Object.keys((options as { shape?: object })?.shape ?? {});

/** Every analysis that the runs' plugins have, run on request. */
export class Results {
  readonly palette = new Palette();
  readonly names: readonly string[];
  /** The analyses of one run, and those of all the runs together. One may be both. */
  readonly single: readonly Analysis[];
  readonly joint: readonly Analysis[];
  private readonly rename: (text: string) => string;
  private readonly colours = new Map<number, Promise<void>>();
  private readonly samples = new Map<number, Promise<Sample | null>>();

  constructor(
    readonly runs: readonly Run[],
    private readonly settings: ResultOptions = {},
  ) {
    const place = ({ name }: Analysis): number => (ORDER.includes(name) ? ORDER.indexOf(name) : ORDER.length);
    const analyses = (runs[0]?.plugins ?? [])
      .flatMap((plugin) => plugin.analyses ?? [])
      .filter(({ name }) => !settings.skip?.includes(name))
      .sort((a, b) => place(a) - place(b));
    const paths = runs.map(({ path }) => path);
    this.names = runNames(paths.map((path) => settings.resolvePath?.(path) ?? path));
    this.rename = renamer(paths, this.names);
    // One that takes several runs or a table may count the table as its one input.
    this.single = analyses.filter(({ inputs }) => !inputs || inputs.max === 1 || (inputs.min <= 1 && !inputs.tables));
    this.joint = analyses.filter(
      (analysis) => !this.single.includes(analysis) || (runs.length > 1 && (analysis.inputs?.max ?? 1) > 1),
    );
  }

  /**
   * Resolves once a run's regions have their colours. It rejects if the run's events cannot be read. Runs take their
   * turns in order, so that every process that opens them gives the same colours.
   */
  coloured(index: number): Promise<void> {
    return remembered(this.colours, index, async () => {
      const run = this.runs[index];
      await Promise.all([run.get(PROFILE), index > 0 && this.coloured(index - 1).catch(() => undefined)]);
      await learnColours(run, this.palette);
    });
  }

  /** It never rejects: an analysis that fails, or does not apply, says so in its section. */
  async section(analysis: Analysis, indices: readonly number[]): Promise<Section> {
    const { name, description } = analysis;
    const { min = 1, series } = analysis.inputs ?? {};
    const least = Math.max(min, series && !this.single.includes(analysis) && !this.hasOwnOptions(name) ? 2 : 1);
    if (indices.length < least) {
      const problem = { message: `It needs at least ${least} runs.`, isFailure: false };
      return { ...NO_CONTENT, analysis: name, description, problem };
    }
    try {
      const [result] = await Promise.all([this.analyse(analysis, indices), this.coloured(Math.max(...indices))]);
      const shown = indices.length > 1 ? renamed(result, this.rename) : result;
      const shape = name === SUMMARY && {
        account: accountOf(result, this.palette),
        loops: await loopsOf(this.runs[indices[0]]),
      };
      return this.withFlag(analysis, { ...(await showResult(shown, description, this.palette)), ...shape });
    } catch (error) {
      const problem = { message: this.rename(messageOf(error)), isFailure: !isInputError(error) };
      return this.withFlag(analysis, { ...NO_CONTENT, analysis: name, description, problem });
    }
  }

  /** The part of a long run that is replayed in its place. Null if the whole run is. */
  sample(index: number): Promise<Sample | null> {
    return remembered(this.samples, index, async () => {
      const [{ sample }, { cutOut }] = [await this.effort(index), this.settings];
      return sample && cutOut
        ? { name: sample.name, run: await cutOut(this.runs[index].narrow(sample.selection)) }
        : null;
    });
  }

  hasOwnOptions(analysis: string): boolean {
    return Object.hasOwn(this.settings.optionsOf ?? {}, analysis);
  }

  optionsOf(analysis: Analysis): Record<string, unknown> {
    const common = Object.entries(this.settings.options ?? {}).filter(
      ([name, value]) => optionNames(analysis).includes(name) && value !== undefined,
    );
    return { ...Object.fromEntries(common), ...this.settings.optionsOf?.[analysis.name] };
  }

  private effort(index: number): Promise<Effort> {
    return affordableNetworks(this.runs[index], this.settings.cutOut !== undefined);
  }

  private async analyse(analysis: Analysis, indices: readonly number[]): Promise<Result> {
    const runs = indices.map((index) => this.runs[index]);
    const given = this.optionsOf(analysis);
    // Looking at a run must leave no files behind, whatever a plugin's analysis would write.
    const host = { ...runs[0].host, outputs: undefined };
    if (analysis.name !== "predict" || Object.keys(given).length > 0)
      return analyze(analysis, { runs, options: given, host });
    const [{ options }, sample] = await Promise.all([this.effort(indices[0]), this.sample(indices[0])]);
    if (!sample) return analyze(analysis, { runs, options, host });
    const result = await analyze(analysis, { runs: [sample.run], options, host });
    const scope = `The run is long, so all times here are of a sample: ${sample.name}. "rankscope predict" replays all of it.`;
    return { ...result, verdict: `${scope} ${result.verdict?.replace(/\b([Tt]he) run\b/, "$1 sample")}` };
  }

  private withFlag(analysis: Analysis, section: Section): Section {
    const { problem, verdict, warnings, findings, tables } = section;
    const words = [
      problem?.message,
      verdict,
      ...warnings,
      ...findings.map(({ advice }) => advice),
      ...tables.map(({ note }) => note),
    ];
    const own = optionNames(analysis).map(flagOf);
    // A flag that writes a file does nothing here.
    const flag = words
      .join(" ")
      .match(/--[a-z-]+\b(?![ -](FILE|DIR))/g)
      ?.find((flag) => own.includes(flag));
    return { ...section, flag: flag?.slice(2) };
  }
}
