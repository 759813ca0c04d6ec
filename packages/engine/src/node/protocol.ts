import type { Portable, Task } from "@rankscope/core";

export type ToWorker =
  | { readonly task: Portable<Task<unknown, unknown, unknown>>; readonly shared: unknown }
  | { readonly index: number; readonly input: unknown };

export type FromWorker =
  | { readonly isReady: true }
  | { readonly index: number; readonly output: unknown }
  | { readonly error: { readonly name: string; readonly message: string; readonly stack?: string } };
