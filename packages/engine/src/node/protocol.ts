import type { Portable } from "@rankscope/core";
import type { Task } from "@rankscope/core/internal";

export type ToWorker =
  | { readonly task: Portable<Task<unknown, unknown, unknown>>; readonly shared: unknown }
  | { readonly index: number; readonly input: unknown };

export type FromWorker =
  | { readonly isReady: true }
  | { readonly index: number; readonly output: unknown }
  | { readonly error: { readonly name: string; readonly message: string; readonly stack?: string } };
