import type { Portable } from "@rankscope/core";
import type { Task } from "@rankscope/core/internal";
import type { Sent } from "../jobs/tables.js";

/** A thread gets a job's task, then some of its inputs, and then hears that the job has ended. */
export type ToWorker = { readonly job: number } & (
  | { readonly task: Portable<Task<unknown, unknown, unknown>>; readonly shared: Sent }
  | { readonly index: number; readonly input: unknown }
  | { readonly hasEnded: true }
);

/** There is one answer for each input. */
export type FromWorker = { readonly job: number; readonly index: number } & (
  | { readonly output: unknown }
  | { readonly error: { readonly name: string; readonly message: string; readonly stack?: string } }
);
