import { type Host, portable } from "@rankscope/core";
import { createTable, type Task } from "@rankscope/core/internal";
import { type Band, bandsOf, buffersOf } from "../jobs/by-rank.js";
import { runOnTables } from "../jobs/stage-two.js";
import { INBOX, MailSorter, type Messages, OUTBOX, type Sorted } from "./mailboxes.js";
import { type Paired, Pairing, type PairingSetup } from "./pairing.js";

export interface MessageMatching {
  readonly unmatchedSends: number;
  /** Receives that completed and have no send. */
  readonly unmatchedReceives: number;
  /** Receives that were posted and never completed. */
  readonly openReceives: number;
  /** Messages whose receive record precedes their send record. */
  readonly backwards: number;
}

export interface MatchingSetup {
  readonly messages: Messages;
  readonly firstLocation: Int32Array;
  readonly rankOf: Int32Array;
  /** By rank: when its records first have a gap. */
  readonly measurementOff: Float64Array;
}

/** Ranks from the first up to the second. */
type Ranks = readonly [number, number];

const eachOf = <T>([first, end]: Ranks, work: (rank: number) => T): T[] =>
  Array.from({ length: end - first }, (_, at) => work(first + at));

const sorting = portable<Task<Pick<MatchingSetup, "messages" | "firstLocation">, Ranks, Sorted[]>>(
  import.meta.url,
  "engine/mailboxes",
  async ({ messages, firstLocation }) => {
    const sorter = new MailSorter(messages, firstLocation);
    return async (ranks) => {
      const value = eachOf(ranks, (rank) => sorter.sort(rank));
      return { value, transfer: buffersOf(value.flatMap(({ outbox, inbox }) => [outbox, inbox])) };
    };
  },
);

const pairing = portable<Task<PairingSetup, Ranks, Paired[]>>(import.meta.url, "engine/pairing", async (setup) => {
  const pairs = new Pairing(setup);
  return async (ranks) => {
    const value = eachOf(ranks, (rank) => pairs.pair(rank));
    return { value, transfer: buffersOf(value.flatMap(({ sends, receives }) => [...sends, ...receives])) };
  };
});

const SECONDS_PER_MESSAGE = 60e-9;

/** Fills `sends.receive` and `receives.send`. */
export async function matchMessages(host: Host, setup: MatchingSetup): Promise<MessageMatching> {
  const { messages, firstLocation, rankOf, measurementOff } = setup;
  const { calls, sends, receives } = messages;
  const ranksOf = ({ first, end }: Band): Ranks => [first && rankOf[first], rankOf[end] ?? measurementOff.length];
  const job = { inputs: bandsOf({ calls, rankOf }).map(ranksOf), estimatedSeconds: sends.length * SECONDS_PER_MESSAGE };
  const [outbox, inbox] = [createTable(host.store, OUTBOX), createTable(host.store, INBOX)];
  const receivesMissing = measurementOff.slice();
  let [openReceives, matched, backwards] = [0, 0, 0];
  await runOnTables(host, {
    ...job,
    task: sorting,
    shared: { messages, firstLocation },
    onOutput(ranks) {
      for (const sorted of ranks) {
        const rank = inbox.first.length;
        receivesMissing[rank] = Math.min(receivesMissing[rank], sorted.firstOpen);
        openReceives += sorted.openReceives;
        outbox.append(sorted.outbox);
        inbox.append(sorted.inbox);
      }
    },
  });
  let location = 0;
  await runOnTables(host, {
    ...job,
    task: pairing,
    shared: { messages, outbox, inbox, firstLocation, sendsMissing: measurementOff, receivesMissing },
    onOutput(ranks) {
      for (const paired of ranks) {
        for (const [thread, rows] of paired.sends.entries()) {
          sends.fill(location, rows);
          receives.fill(location++, paired.receives[thread]);
        }
        matched += paired.matched;
        backwards += paired.backwards;
      }
    },
  });
  const unmatched = { unmatchedSends: outbox.length - matched, unmatchedReceives: inbox.length - matched };
  outbox.release();
  inbox.release();
  return { ...unmatched, openReceives, backwards };
}
