import { Worker } from "node:worker_threads";
import type { FromWorker, ToWorker } from "./protocol.js";

/** V8 would reserve half a gigabyte for each thread's machine code, which `ulimit -v` counts. */
const resourceLimits = { codeRangeSizeMb: 32 };
/** What a thread reserves with that limit, its heap, its kernels and the C library's arenas included. */
export const THREAD_ADDRESS_BYTES = 384 << 20;
/** A thread waits this long for another job, which then finds its code compiled. */
const IDLE_MILLISECONDS = 3000;

/** A job, as its helpers see it. */
export interface Client {
  readonly id: number;
  /** Whether it has a single input, which may take long. */
  readonly isSolo: boolean;
  /** How many of its inputs a helper should hold. */
  wantedInHand(): number;
  setup(): ToWorker;
  /** Takes an input. */
  next(): ToWorker;
  receive(answer: FromWorker): void;
  fail(error: unknown): void;
}

/** A worker thread, which serves its jobs in the order in which they came. */
export class Helper {
  hasEnded = false;
  private readonly worker = new Worker(new URL("./worker.js", import.meta.url), { resourceLimits });
  /** By job: how many of its inputs this thread holds, or -1 while it has yet to hear of the job. */
  private readonly clients = new Map<Client, number>();
  private idleTimer?: NodeJS.Timeout;

  constructor() {
    this.worker.on("message", (answer: FromWorker) => this.receive(answer));
    this.worker.on("error", (error) => {
      this.hasEnded = true;
      for (const client of this.clients.keys()) client.fail(error);
    });
  }

  get hasSolo(): boolean {
    return [...this.clients.keys()].some(({ isSolo }) => isSolo);
  }

  join(client: Client): void {
    clearTimeout(this.idleTimer);
    this.worker.ref();
    this.clients.set(client, -1);
    this.feed();
  }

  leave(client: Client): void {
    if (this.clients.get(client) !== -1) this.worker.postMessage({ job: client.id, hasEnded: true });
    this.clients.delete(client);
    this.feed();
    if (this.clients.size > 0) return;
    this.worker.unref();
    this.idleTimer = setTimeout(() => {
      this.hasEnded = true;
      void this.worker.terminate();
    }, IDLE_MILLISECONDS).unref();
  }

  private receive(answer: FromWorker): void {
    for (const [client, held] of this.clients) {
      if (client.id !== answer.job) continue;
      this.clients.set(client, held - 1);
      client.receive(answer);
    }
    this.feed();
  }

  /** Inputs that would wait behind a solo are left for the other threads. */
  private feed(): void {
    let isTaken = false;
    for (const [client, known] of this.clients) isTaken ||= client.isSolo && known > 0;
    for (const [client, known] of this.clients) {
      for (let held = Math.max(0, known); !isTaken && held < client.wantedInHand(); held++) {
        if (this.clients.get(client) === -1) this.worker.postMessage(client.setup());
        this.worker.postMessage(client.next());
        this.clients.set(client, held + 1);
        isTaken = client.isSolo;
      }
    }
  }
}
