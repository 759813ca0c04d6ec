import type { Collected, Collector, Host, Portable } from "@rankscope/core";
import type { Extent, Layouts, TimeMaps } from "@rankscope/core/internal";
import type { CollectorRequest } from "./shard.js";
import { type EventSource, runStageOne } from "./stage-one.js";

/** Sees its collector's results before anyone sees theirs, and returns maps if the timeline has to change. */
export type Review<Results> = (collected: Results, extents: readonly Extent[]) => Promise<readonly TimeMaps[]>;

type Results = Awaited<ReturnType<typeof runStageOne>>;

interface Pass {
  readonly requests: CollectorRequest[];
  /** One for each collector that is planned and has yet to be handed in. */
  readonly awaited: Promise<void>[];
  readonly done: Promise<Results>;
  review?: (results: Results) => Promise<readonly TimeMaps[]>;
}

/**
 * Plans the passes over the events. A pass takes the collectors that are handed in or announced before the pass ahead
 * of it has ended. When a review corrects the clocks, that pass runs again, so that all results are on one timeline.
 */
export class Passes {
  /** How many passes have begun. */
  begun = 0;
  /** What was asked for before this many passes had begun has the times from before a correction. */
  validFrom = 0;
  /** Set while a review may still outdate the results of earlier passes. */
  doubt?: Promise<unknown>;
  private next?: Pass;
  private knownExtents?: Promise<Extent[]>;
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    public source: EventSource,
    private readonly host: Host,
  ) {}

  async collect(
    request: CollectorRequest,
    review?: Review<Collected<Layouts, unknown>>,
  ): Promise<Collected<Layouts, unknown>> {
    const pass = this.nextPass();
    const index = pass.requests.push(request) - 1;
    if (review) {
      pass.review = ({ collected, extents }) => review(collected[index], extents);
      this.noteExtents(pass);
      if (this.begun > 0) this.doubt = this.last.then(() => (this.doubt = undefined));
    }
    return (await pass.done).collected[index];
  }

  /** As `collect`, and `review` may correct the clocks of the whole run. A replayed timeline needs no review. */
  async collectReviewed<Tables extends Layouts, Value>(
    collector: Portable<Collector<null, Tables, Value>>,
    review: Review<Collected<Tables, Value>>,
  ): Promise<Collected<Tables, Value>> {
    const reviewer = this.source.timeMaps.length > 0 ? undefined : (review as Review<Collected<Layouts, unknown>>);
    return (await this.collect({ collector, options: null }, reviewer)) as Collected<Tables, Value>;
  }

  /** Keeps the next pass from beginning until the returned function is called. */
  announce(): () => void {
    let release = (): void => undefined;
    this.nextPass().awaited.push(new Promise((resolve) => (release = resolve)));
    return release;
  }

  extents(): Promise<Extent[]> {
    if (!this.knownExtents) this.nextPass();
    return this.knownExtents as Promise<Extent[]>;
  }

  private nextPass(): Pass {
    if (this.next) return this.next;
    const pass: Pass = { requests: [], awaited: [], done: this.last.then(() => this.run(pass)) };
    this.next = pass;
    this.last = pass.done.then(
      () => undefined,
      () => undefined,
    );
    if (!this.knownExtents) this.noteExtents(pass);
    return pass;
  }

  private noteExtents({ done }: Pass): void {
    this.knownExtents = done.then(({ extents }) => extents);
    // Whoever asked for the pass hears of its failure; nobody may have asked for the extents.
    this.knownExtents.catch(() => undefined);
  }

  private async run(pass: Pass): Promise<Results> {
    // More may be announced meanwhile, and the loop sees those too.
    for (const announced of pass.awaited) await announced;
    this.next = undefined;
    const { requests, review } = pass;
    const number = this.begun++;
    const results = await runStageOne(this.source, requests, this.host);
    const timeMaps = (await review?.(results)) ?? [];
    if (timeMaps.length === 0) return results;
    for (const { tables } of results.collected) for (const table of Object.values(tables)) table.release();
    this.source = { ...this.source, timeMaps: [...this.source.timeMaps, ...timeMaps] };
    this.validFrom = number;
    return runStageOne(this.source, requests, this.host);
  }
}
