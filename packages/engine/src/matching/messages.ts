// Runs the kernels in ../../assembly/matching.
import { type Communication, type Host, portable, type RowTable } from "@rankscope/core";
import {
  createTable,
  MATCHED_RECEIVES,
  MATCHED_SENDS,
  type Operations,
  type Rows,
  type Task,
} from "@rankscope/core/internal";
import { type Band, bandsOf, buffersOf } from "../jobs/by-rank.js";
import { runOnTables } from "../jobs/stage-two.js";
import { kernel } from "../kernel.generated.js";
import { runKernel } from "../kernels/table-kernel.js";

export interface MessageMatching extends Pick<Communication, "sends" | "receives"> {
  readonly unmatchedSends: number;
  /** Receives that completed and have no send. */
  readonly unmatchedReceives: number;
  /** Receives that were posted and never completed. */
  readonly openReceives: number;
  /** Messages whose receive record precedes their send record. */
  readonly backwards: number;
}

export interface MatchingSetup extends Pick<Operations, "calls" | "sends" | "receives"> {
  readonly rankOf: Int32Array;
  /** By rank: when its records first have a gap. */
  readonly measurementOff: Float64Array;
}

interface Kernel {
  sortMail(isInbox: boolean, firstLocation: number, endLocation: number, ranks: number, bands: number): number;
  pairMail(isInbox: boolean, band: number, firstLocation: number, endLocation: number): number;
  receivedBackwards(): number;
}

/** A band stands for a location in these. */
const MAILBOX = {
  mail: { row: "int32", call: "int32", enter: "float64", time: "float64" },
  channels: { sender: "int32", receiver: "int32", communicator: "int32", tag: "int32", count: "int32", sure: "int32" },
} as const;
type Mailbox = { readonly [Name in keyof typeof MAILBOX]: RowTable<(typeof MAILBOX)[Name]> };

type Side = "sends" | "receives";
const SIDES: readonly Side[] = ["sends", "receives"];
const OTHER = { sends: "receives", receives: "sends" } as const;

/** One side of a band. `pieces` are those that the other side's mailbox has for it, as assembly's `Piece`. */
interface Part extends Band {
  readonly side: Side;
  readonly band: number;
  readonly pieces: number[];
}
const PIECE = 4;

interface Sorted {
  readonly mail: Rows;
  readonly channels: Rows;
  readonly pieces: Int32Array;
  readonly open: number;
}

const sorting = portable<Task<MatchingSetup & { bandOfRank: Int32Array; bands: number }, Part, Sorted>>(
  import.meta.url,
  "engine/mailboxes",
  async (setup) =>
    async ({ side, first, end }) =>
      runKernel(
        kernel,
        { inputs: { ...setup, messages: setup[side] }, layouts: MAILBOX },
        (exports: Kernel, outputs) => {
          const open = exports.sortMail(side === "receives", first, end, setup.bandOfRank.length, setup.bands);
          const [mail, channels] = [outputs.take("mail"), outputs.take("channels")];
          const pieces = outputs.integers("pieces");
          return { value: { mail, channels, pieces, open }, transfer: buffersOf([mail, channels]) };
        },
      ),
);

interface Paired {
  readonly partners: Rows;
  readonly matched: number;
  readonly backwards: number;
}

const pairing = portable<Task<Pick<Operations, Side> & { boxes: Record<Side, Mailbox> }, Part, Paired>>(
  import.meta.url,
  "engine/pairing",
  async (setup) =>
    async ({ side, band, first, end, pieces }) => {
      const [own, other] = [setup.boxes[side], setup.boxes[OTHER[side]]];
      const inputs = {
        messages: setup[side],
        ownMail: own.mail,
        ownChannels: own.channels,
        otherMail: other.mail,
        otherChannels: other.channels,
        pieces: new Uint8Array(Int32Array.from(pieces).buffer),
      };
      const layouts = { partners: { ...MATCHED_SENDS, ...MATCHED_RECEIVES } };
      return runKernel(kernel, { inputs, layouts }, (exports: Kernel, outputs) => {
        const matched = exports.pairMail(side === "receives", band, first, end);
        const partners = outputs.take("partners");
        return {
          value: { partners, matched, backwards: exports.receivedBackwards() },
          transfer: buffersOf([partners]),
        };
      });
    },
);

const SECONDS_PER_MESSAGE = 40e-9;

/** Gives the sends and the receives the columns that name their partners. */
export async function matchMessages(host: Host, setup: MatchingSetup): Promise<MessageMatching> {
  const { rankOf, measurementOff } = setup;
  const bands = bandsOf(setup);
  const bandOfRank = new Int32Array(measurementOff.length);
  for (const [band, { first, end }] of bands.entries()) bandOfRank.fill(band, rankOf[first], rankOf[end]);
  const inputs = bands.flatMap((own, band) => SIDES.map((side): Part => ({ ...own, side, band, pieces: [] })));
  const job = { inputs, estimatedSeconds: setup.sends.length * SECONDS_PER_MESSAGE };
  const mailbox = (): Mailbox => ({
    mail: createTable(host.store, MAILBOX.mail),
    channels: createTable(host.store, MAILBOX.channels),
  });
  const boxes = { sends: mailbox(), receives: mailbox() };
  const piecesFor = inputs.map((): number[] => []);
  let [openReceives, matched, backwards] = [0, 0, 0];
  await runOnTables(host, {
    ...job,
    task: sorting,
    shared: { ...setup, bandOfRank, bands: bands.length },
    onOutput({ mail, channels, pieces, open }, index) {
      const { side, band } = inputs[index];
      const [firstChannel, firstMessage] = [boxes[side].channels.nextRow, boxes[side].mail.nextRow];
      boxes[side].mail.append(mail);
      boxes[side].channels.append(channels);
      for (let at = 0; at < pieces.length; at += PIECE) {
        const [to, from, end, message] = pieces.subarray(at, at + PIECE);
        const reader = SIDES.length * to + SIDES.indexOf(OTHER[side]);
        piecesFor[reader].push(band, firstChannel + from, firstChannel + end, firstMessage + message);
      }
      openReceives += open;
    },
  });
  const tables = { sends: setup.sends.widen(MATCHED_SENDS), receives: setup.receives.widen(MATCHED_RECEIVES) };
  await runOnTables(host, {
    ...job,
    inputs: inputs.map((part, index) => ({ ...part, pieces: piecesFor[index] })),
    task: pairing,
    shared: { ...tables, boxes },
    onOutput(paired, index) {
      const { side, first } = inputs[index];
      tables[side].fill(first, paired.partners);
      if (side === "receives") matched += paired.matched;
      backwards += paired.backwards;
    },
  });
  const [unmatchedSends, unmatchedReceives] = SIDES.map((side) => boxes[side].mail.length - matched);
  for (const side of SIDES) for (const table of Object.values(boxes[side])) table.release();
  return { ...tables, unmatchedSends, unmatchedReceives, openReceives, backwards };
}
