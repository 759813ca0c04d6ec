import fs from "node:fs";
import path from "node:path";
import type { SharedStore, Store } from "@rankscope/core/internal";
import { onFile } from "@rankscope/core/node";
import { discard } from "./shard-folder.js";

/** The copy of the run's tables that tasks read in stage 2. Each job adds to it what has changed since the last. */
export class Mirror {
  private folder?: string;

  constructor(private readonly parent: string) {}

  update(store: Store): SharedStore {
    return onFile(`${this.parent} (--slurm-dir chooses another)`, () => {
      this.folder ??= fs.mkdtempSync(path.join(this.parent, ".rankscope-tables-"));
      const file = path.join(this.folder, "pages");
      const descriptor = fs.openSync(file, fs.constants.O_WRONLY | fs.constants.O_CREAT);
      try {
        return store.mirror(file, (bytes, position) => {
          for (let done = 0; done < bytes.length; )
            done += fs.writeSync(descriptor, bytes, done, bytes.length - done, position + done);
        });
      } finally {
        // On NFS, this is what makes the writes visible to the nodes.
        fs.closeSync(descriptor);
      }
    });
  }

  remove(): void {
    if (this.folder) discard(this.folder);
  }
}
