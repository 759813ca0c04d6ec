// Requests to an Explorer in another thread or process.
import { InputError, isInputError } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import type { Progress } from "./replies.js";

export interface ToWorker {
  readonly id: number;
  readonly method: string;
  readonly request: unknown;
}

export type FromWorker =
  { readonly id: number; readonly value?: unknown; readonly error?: string } | { readonly progress: Progress | null };

/** Whatever answers requests. */
export interface Backend {
  answer(method: string, request: unknown): Promise<unknown>;
  /** What is being read just now, if anything. */
  readonly progress: Progress | null;
}

/** The asking end. */
export class Remote implements Backend {
  progress: Progress | null = null;
  isStopped = false;
  private readonly waiting = new Map<number, (reply: { value?: unknown; error?: string }) => void>();
  private count = 0;

  constructor(
    private readonly send: (message: ToWorker) => void,
    private readonly terminate: () => void,
  ) {}

  get isBusy(): boolean {
    return this.waiting.size > 0;
  }

  answer(method: string, request: unknown): Promise<unknown> {
    if (this.isStopped) return Promise.reject(new InputError("The worker has stopped. Open the run again."));
    return new Promise((resolve, reject) => {
      this.waiting.set(++this.count, ({ value, error }) =>
        error === undefined ? resolve(value) : reject(new InputError(error)),
      );
      this.send({ id: this.count, method, request });
    });
  }

  receive(message: FromWorker): void {
    if (this.isStopped) return;
    if ("progress" in message) this.progress = message.progress;
    else {
      this.waiting.get(message.id)?.(message);
      this.waiting.delete(message.id);
    }
  }

  /** Ends the worker. What it has not answered fails with the reason. */
  stop(reason: string): void {
    this.isStopped = true;
    this.progress = null;
    this.terminate();
    for (const settle of this.waiting.values()) settle({ error: reason });
    this.waiting.clear();
  }
}

/** The answering end. */
export async function answerOver({ id, method, request }: ToWorker, answer: Backend["answer"]): Promise<FromWorker> {
  try {
    return { id, value: await answer(method, request) };
  } catch (error) {
    return { id, error: isInputError(error) ? error.message : `Internal error: ${messageOf(error)}` };
  }
}

/** A host's `onProgress` that sends a message for each new percent. */
export function reportingTo(send: (message: FromWorker) => void): (label: string, fraction: number) => void {
  let last = "";
  return (label, fraction) => {
    const step = `${label} ${Math.floor(fraction * 100)}`;
    if (step !== last) send({ progress: fraction < 1 ? { label, fraction } : null });
    last = step;
  };
}
