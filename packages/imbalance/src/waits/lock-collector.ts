import { type Collector, EventKind, Mark, portable, RowWriter } from "@rankscope/core";

/** One access epoch of a window. Its calls count from the location's first row of `calls`. */
const EPOCHS = {
  lock: "int32",
  unlock: "int32",
  communicator: "int32",
  target: "int32",
  isExclusive: "uint8",
} as const;

const collectEpochs: Collector<null, { epochs: typeof EPOCHS }> = () => {
  const epochs = new RowWriter(EPOCHS);
  const open = new Map<string, { lock: number; isExclusive: number }>();
  let call = -1;
  return {
    begin() {
      call = -1;
      open.clear();
    },
    consume({ length, kind, mark, ref, peer, tag }) {
      for (let at = 0; at < length; at++) {
        if (mark[at] & Mark.Open) call++;
        if (kind[at] === EventKind.Lock) open.set(`${ref[at]} ${peer[at]}`, { lock: call, isExclusive: tag[at] });
        const epoch = kind[at] === EventKind.Unlock ? open.get(`${ref[at]} ${peer[at]}`) : undefined;
        if (!epoch || epoch.lock < 0) continue;
        open.delete(`${ref[at]} ${peer[at]}`);
        const row = epochs.add();
        epochs.last.lock[row] = epoch.lock;
        epochs.last.unlock[row] = call;
        epochs.last.communicator[row] = ref[at];
        epochs.last.target[row] = peer[at];
        epochs.last.isExclusive[row] = epoch.isExclusive;
      }
    },
    end: () => ({ tables: { epochs: epochs.take() }, value: undefined }),
  };
};

export const epochCollector = portable(import.meta.url, "imbalance/epochs", collectEpochs);
