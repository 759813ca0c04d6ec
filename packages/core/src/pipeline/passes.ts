import type { Host } from "../contracts/host.js";
import type { Collected, Layouts } from "./collector.js";
import type { Extent } from "./scanner.js";
import type { CollectorRequest } from "./shard.js";
import { type EventSource, runStageOne } from "./stage-one.js";

/** Gathers the collectors that are asked for at about the same time into one pass over the events. */
export class Passes {
  private next?: { requests: CollectorRequest[]; done: ReturnType<typeof runStageOne> };
  private firstExtents?: Promise<Extent[]>;
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    readonly source: EventSource,
    private readonly host: Host,
  ) {}

  async collect(request: CollectorRequest): Promise<Collected<Layouts, unknown>> {
    const { requests, done } = this.nextPass();
    const index = requests.push(request) - 1;
    return (await done).collected[index];
  }

  extents(): Promise<Extent[]> {
    if (!this.firstExtents) this.nextPass();
    return this.firstExtents as Promise<Extent[]>;
  }

  private nextPass(): NonNullable<Passes["next"]> {
    if (this.next) return this.next;
    const requests: CollectorRequest[] = [];
    const done = Promise.allSettled([this.last, new Promise((resolve) => setTimeout(resolve))]).then(() => {
      this.next = undefined;
      return runStageOne(this.source, requests, this.host);
    });
    this.next = { requests, done };
    this.last = done.then(
      () => undefined,
      () => undefined,
    );
    this.firstExtents ??= done.then(({ extents }) => extents);
    // Whoever asked for the pass hears of its failure; nobody may have asked for the extents.
    this.firstExtents.catch(() => undefined);
    return this.next;
  }
}
