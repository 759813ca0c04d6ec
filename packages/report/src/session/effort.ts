import { COMMUNICATION, formatCount, formatSeconds, type Run, type Selection, STEPS } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";

/** The whole grid of networks is replayed on up to so many MPI calls, and on more only its corners. */
const GRID_CALLS = 250_000;
const SAMPLE_CALLS = 20_000;
/** A sample with more calls than this is one or two steps of a wide run. */
const SAMPLE_GRID_CALLS = 100_000;
const MIN_STEPS = 2;
const CORNERS = { latency: "4us,1.5us", bandwidth: "10Gb/s,20Gb/s" };

export interface Effort {
  readonly options: Readonly<Record<string, string>>;
  /** The part from the middle of the run that stands for it, and what it is called. */
  readonly sample?: { readonly selection: Selection; readonly name: string };
}

const networksFor = (calls: number, most: number): Effort["options"] => (calls <= most ? {} : CORNERS);

/** What keeps `predict` from taking many times as long as all other analyses together. */
export async function affordableNetworks(run: Run, canSample: boolean): Promise<Effort> {
  const calls = run.trace ? (await run.get(COMMUNICATION)).calls.length : 0;
  const isAboutAll = run === run.whole && run.settings.productionSteps === undefined;
  if (calls <= GRID_CALLS || !canSample || !isAboutAll) return { options: networksFor(calls, GRID_CALLS) };
  const share = SAMPLE_CALLS / calls;
  const { count = 0 } = (run.has(STEPS) && (await run.get(STEPS))) || {};
  if (count > MIN_STEPS) {
    const steps = calls / count > SAMPLE_GRID_CALLS ? 1 : Math.max(MIN_STEPS, Math.round(count * share));
    const first = Math.ceil((count - steps) / 2) + 1;
    const last = first + steps - 1;
    const name = `${steps > 1 ? `steps ${formatCount(first)} to` : "step"} ${formatCount(last)} of ${formatCount(count)}`;
    return {
      options: networksFor((calls * steps) / count, SAMPLE_GRID_CALLS),
      sample: { selection: { steps: [first, last] }, name },
    };
  }
  const { start, end } = await run.get(EXTENTS);
  const seconds = (end - start) / run.ticksPerSecond;
  const selection = { from: (seconds * (1 - share)) / 2, to: (seconds * (1 + share)) / 2 };
  return { options: {}, sample: { selection, name: `${formatSeconds(seconds * share)} from the middle of the run` } };
}
