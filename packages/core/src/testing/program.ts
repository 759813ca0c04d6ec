import type { Run } from "../contracts/plugin.js";
import { EventKind } from "../model/kinds.js";
import { type CollectiveName, type FixtureOptions, TraceBuilder } from "./trace-builder.js";

interface Message {
  readonly tag?: number;
  readonly bytes?: number;
}

/** One step of a rank's program. Waitall completes all the rank's open requests. */
export type Step =
  | { readonly compute: string; readonly seconds: number }
  | { readonly region: string; readonly steps: readonly Step[] }
  | ({ readonly call: "Send" | "Ssend" | "Isend"; readonly to: number } & Message)
  | ({ readonly call: "Recv" | "Irecv"; readonly from: number } & Message)
  | ({ readonly call: "Sendrecv"; readonly to: number; readonly from: number } & Message)
  | { readonly call: "Waitall" }
  | {
      readonly collective: CollectiveName;
      readonly root?: number;
      readonly bytes?: number;
      readonly communicator?: number;
    };

export interface ProgramOptions extends FixtureOptions {
  /** The seconds that a message or a collective takes once it can go ahead. */
  readonly latency?: number;
}

/** A rank's progress: it yields while it is blocked. */
type Progress = Generator<void, void>;

/** Executes programs in simulated time. Only Ssend waits for its receiver. */
class Simulation {
  readonly trace: TraceBuilder;
  /** How many events have been noted; a round that adds none is a deadlock. */
  noted = 0;
  private readonly times = new Map<string, number>();
  private readonly counts = new Map<string, number>();
  private readonly now: number[];
  private readonly requests: (() => Generator<void, () => void>)[][];

  constructor(
    ranks: number,
    private readonly options: ProgramOptions,
  ) {
    this.trace = new TraceBuilder(ranks, options);
    this.now = new Array(ranks).fill(0);
    this.requests = this.now.map(() => []);
  }

  *execute(rank: number, steps: readonly Step[]): Progress {
    for (const step of steps) {
      if ("collective" in step) {
        yield* this.collective(rank, step);
        continue;
      }
      const name = "call" in step ? `MPI_${step.call}` : "compute" in step ? step.compute : step.region;
      this.trace.enter(rank, this.now[rank], name);
      if ("compute" in step) this.now[rank] += step.seconds;
      else if ("region" in step) yield* this.execute(rank, step.steps);
      else yield* this.communicate(rank, step);
      this.trace.leave(rank, this.now[rank], name);
    }
  }

  private *communicate(rank: number, step: Extract<Step, { call: string }>): Progress {
    const { trace, now } = this;
    const { tag = 0, bytes = 8 } = step as Message;
    const request = this.noted;
    if ("to" in step) {
      const message = this.note("send", `${rank} ${step.to} ${tag}`, rank);
      trace.add(
        rank,
        step.call === "Isend" ? EventKind.Isend : EventKind.Send,
        now[rank],
        0,
        step.to,
        tag,
        bytes,
        request,
      );
      if (step.call === "Ssend") yield* this.waitFor(rank, [`post ${message}`]);
      if (step.call === "Isend") {
        const waitFor = (): Progress => this.waitFor(rank, []);
        this.requests[rank].push(function* () {
          yield* waitFor();
          return () => trace.add(rank, EventKind.IsendComplete, now[rank], 0, -1, 0, 0, request);
        });
      }
    }
    if ("from" in step) {
      const message = this.note("post", `${step.from} ${rank} ${tag}`, rank);
      const arrival = (): Progress => this.waitFor(rank, [`send ${message}`]);
      const record = (kind: number): void => trace.add(rank, kind, now[rank], 0, step.from, tag, bytes, request);
      if (step.call === "Irecv") {
        record(EventKind.IrecvRequest);
        this.requests[rank].push(function* () {
          yield* arrival();
          return () => record(EventKind.Irecv);
        });
      } else {
        yield* arrival();
        record(EventKind.Recv);
      }
    }
    if (step.call !== "Waitall") return;
    const records: (() => void)[] = [];
    for (const complete of this.requests[rank].splice(0)) records.push(yield* complete());
    for (const record of records) record();
  }

  private *collective(rank: number, step: Extract<Step, { collective: string }>): Progress {
    const { collective, root = 0, communicator = 0 } = step;
    const start = this.now[rank];
    const instance = this.note(`arrive ${rank}`, `${communicator}`, rank);
    let awaited = [...this.trace.communicators[communicator].ranks];
    if (collective === "Bcast") awaited = [root];
    if (collective === "Reduce" && rank !== root) awaited = [rank];
    if (collective === "Scan") awaited = awaited.slice(0, awaited.indexOf(rank) + 1);
    yield* this.waitFor(
      rank,
      awaited.map((member) => `arrive ${member} ${instance}`),
    );
    this.trace.collective(rank, [start, this.now[rank]], collective, step);
  }

  /** Notes the time of the next `what` on a channel, and returns the name of that turn of the channel. */
  private note(what: string, channel: string, rank: number): string {
    const count = this.counts.get(`${what} ${channel}`) ?? 0;
    this.counts.set(`${what} ${channel}`, count + 1);
    this.times.set(`${what} ${channel} ${count}`, this.now[rank]);
    this.noted++;
    return `${channel} ${count}`;
  }

  private *waitFor(rank: number, events: readonly string[]): Progress {
    for (const event of events) {
      while (!this.times.has(event)) yield;
      this.now[rank] = Math.max(this.now[rank], (this.times.get(event) as number) + (this.options.latency ?? 0));
    }
  }
}

/** The trace of one program for each rank, inside main and between MPI_Init and MPI_Finalize. */
export function runFromPrograms(programs: readonly (readonly Step[])[], options: ProgramOptions = {}): Run {
  const simulation = new Simulation(programs.length, options);
  const instant = (compute: string): Step => ({ compute, seconds: 0 });
  let running = programs.map((steps, rank) =>
    simulation.execute(rank, [{ region: "main", steps: [instant("MPI_Init"), ...steps, instant("MPI_Finalize")] }]),
  );
  while (running.length > 0) {
    const { noted } = simulation;
    const blocked = running.filter((progress) => !progress.next().done);
    if (blocked.length === running.length && simulation.noted === noted) throw new Error("These programs deadlock.");
    running = blocked;
  }
  return simulation.trace.finish();
}
