import { type Analysis, analyze, isInputError, messageOf, type Result, type Run } from "@rankscope/core";
import { Palette } from "../charts/palette.js";
import { learnColours } from "./call-tree.js";
import { NO_CONTENT, type Section, showResult } from "./section.js";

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
}

export function remembered<Key, Value>(cache: Map<Key, Value>, key: Key, compute: () => Value): Value {
  if (!cache.has(key)) cache.set(key, compute());
  return cache.get(key) as Value;
}

/** Short names for runs: the ends of their paths, as long as it takes to tell them apart. */
function runNames(paths: readonly string[]): string[] {
  const parts = paths.map((path) => {
    const names = path.split("/").filter((name) => name !== "" && name !== ".");
    // Every Score-P run has files of these names.
    return names.length > 1 && /^(traces\.otf2|profile\.cubex)$/.test(names[names.length - 1])
      ? names.slice(0, -1)
      : names;
  });
  for (let length = 1; parts.some((names) => names.length >= length); length++) {
    const names = parts.map((names, run) => names.slice(-length).join("/") || paths[run]);
    if (new Set(names).size === names.length) return names;
  }
  return parts.map((names, run) => (names.at(-1) ?? paths[run]) + (paths.length > 1 ? ` (${run + 1})` : ""));
}

/** Every analysis that the runs' plugins have, each run at most once and on request. */
export class Results {
  readonly palette = new Palette();
  readonly names: readonly string[];
  /** The analyses of one run, and those of all the runs together. One may be both. */
  readonly single: readonly Analysis[];
  readonly joint: readonly Analysis[];
  private readonly sections = new Map<string, Promise<Section>>();
  private readonly colours = new Map<number, Promise<void>>();

  constructor(
    readonly runs: readonly Run[],
    private readonly settings: ResultOptions = {},
  ) {
    const place = ({ name }: Analysis): number => (ORDER.includes(name) ? ORDER.indexOf(name) : ORDER.length);
    const analyses = (runs[0]?.plugins ?? [])
      .flatMap((plugin) => plugin.analyses ?? [])
      .filter(({ name }) => !settings.skip?.includes(name))
      .sort((a, b) => place(a) - place(b));
    this.names = runNames(runs.map(({ path }) => path));
    // One that takes several runs or a table may count the table as its one input.
    this.single = analyses.filter(({ inputs }) => !inputs || inputs.max === 1 || (inputs.min <= 1 && !inputs.tables));
    this.joint = analyses.filter(
      (analysis) => !this.single.includes(analysis) || (runs.length > 1 && (analysis.inputs?.max ?? 1) > 1),
    );
  }

  /** Resolves once a run's regions have their colours. It rejects if the run's events cannot be read. */
  coloured(run: number): Promise<void> {
    return remembered(this.colours, run, () => learnColours(this.runs[run], this.palette));
  }

  /** It never rejects: an analysis that fails, or does not apply, says so in its section. Without `run` it takes all. */
  section(analysis: Analysis, run?: number): Promise<Section> {
    const indices = run === undefined ? [...this.runs.keys()] : [run];
    return remembered(this.sections, `${analysis.name} ${indices}`, async () => {
      const { name, description } = analysis;
      try {
        const [result] = await Promise.all([this.analyse(analysis, indices), this.coloured(indices[0])]);
        return await showResult(result, description, this.palette);
      } catch (error) {
        const problem = { message: this.withNames(messageOf(error)), isFailure: !isInputError(error) };
        return { ...NO_CONTENT, analysis: name, description, problem };
      }
    });
  }

  optionsOf(analysis: Analysis): Record<string, unknown> {
    const { shape = {} } = (analysis.options ?? {}) as { shape?: object };
    const common = Object.entries(this.settings.options ?? {}).filter(
      ([name, value]) => name in shape && value !== undefined,
    );
    return { ...Object.fromEntries(common), ...this.settings.optionsOf?.[analysis.name] };
  }

  private async analyse(analysis: Analysis, indices: readonly number[]): Promise<Result> {
    const options = this.optionsOf(analysis);
    const runs = indices.map((index) => this.runs[index]);
    // Looking at a run must leave no files behind, whatever a plugin's analysis would write.
    return analyze(analysis, { runs, options, host: { ...runs[0].host, outputs: undefined } });
  }

  private withNames(message: string): string {
    const run = this.runs.findIndex(({ path }) => message.startsWith(`${path}: `));
    return run < 0 ? message : this.names[run] + message.slice(this.runs[run].path.length);
  }
}
