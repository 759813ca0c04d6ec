import fs from "node:fs";
import { PageCache, Store } from "@rankscope/core/internal";
import { fromSent, type Sent } from "../jobs/tables.js";

/** One for all jobs of this thread. */
let cache: PageCache | undefined;

/** A job's shared data, on a thread or in a process that does not own the tables in it. */
export function receive(sent: Sent): unknown {
  return fromSent(sent, (store) => {
    cache ??= new PageCache(store.cacheBytes);
    const descriptor = typeof store.file === "string" ? fs.openSync(store.file, "r") : store.file;
    const read = (into: Uint8Array, position: number): void =>
      void fs.readSync(descriptor as number, into, 0, into.length, position);
    return Store.fromShared(store, read, cache);
  });
}
