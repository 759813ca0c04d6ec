import type { Backend, Remote } from "./channel.js";
import type { LaneId } from "./requests.js";

/** Sections are small, but a page may ask for every pair of many runs. */
const MAX_SECTIONS = 200;

/**
 * Keeps the recorded timelines responsive. Analyses and replays hold a thread for long and cannot be interrupted, so
 * they go to a worker that has opened the runs for itself. Cancelling ends it, and the next request starts another.
 */
export class Dispatcher {
  private analyst?: Remote;
  /** Kept here, so that they outlive the worker. */
  private readonly sections = new Map<string, Promise<unknown>>();

  constructor(
    private readonly timelines: Backend,
    private readonly startAnalyst: () => Remote,
  ) {}

  async answer(method: string, request: unknown): Promise<unknown> {
    const { lane, other, isAnalysis } = Object(request) as { lane?: LaneId; other?: LaneId; isAnalysis?: boolean };
    if (method === "progress") return (isAnalysis ? this.analyst : this.timelines)?.progress ?? null;
    if (method === "cancel") return this.analyst?.isBusy ? this.close() : undefined;
    if (method === "section") return this.section(request);
    return (lane?.replay || other?.replay ? this.runningAnalyst() : this.timelines).answer(method, request);
  }

  close(): void {
    this.analyst?.stop("Cancelled.");
  }

  private runningAnalyst(): Remote {
    if (!this.analyst || this.analyst.isStopped) this.analyst = this.startAnalyst();
    return this.analyst;
  }

  private section(request: unknown): Promise<unknown> {
    const { sections } = this;
    const key = JSON.stringify(request);
    const section = sections.get(key) ?? this.runningAnalyst().answer("section", request);
    section.catch(() => sections.delete(key));
    sections.set(key, section);
    if (sections.size > MAX_SECTIONS) sections.delete([...sections.keys()][0]);
    return section;
  }
}
