import { COMMUNICATION, PATTERNS, type Run } from "@rankscope/core";
import { programsOf } from "@rankscope/core/internal";
import { IS_THREAD, Pattern } from "../patterns.js";
import { WAIT_TOTALS } from "../waits/keys.js";
import { rolesOf } from "./roles.js";

/** The ranks that run one program of a coupled code, or that play one role in a single program. */
export interface Group {
  readonly name: string;
  readonly ranks: readonly number[];
  readonly isRole: boolean;
  /** It waits for others' data by design, as an I/O server does. */
  readonly isServer: boolean;
  /** From leaving MPI_Init to leaving MPI_Finalize, and the waiting in that, summed over its ranks. */
  readonly ticks: number;
  readonly waitTicks: number;
}

export interface Groups {
  /** One group, for a run of one program. */
  readonly groups: readonly Group[];
  readonly groupOfRank: Int32Array;
}

const ALWAYS_IDLE = 0.9;
const MOSTLY_IDLE = 0.5;
const ONE_WAY_RATIO = 10;

export async function findGroups(run: Run): Promise<Groups> {
  const [named, { calls, sends, init, rankOf, locationStart }, { byRank }] = await Promise.all([
    programsOf(run),
    run.get(COMMUNICATION),
    run.get(WAIT_TOTALS),
  ]);
  const roles = named.length === 1 ? await rolesOf(run) : [];
  const programs = roles.length > 0 ? roles : named;
  const groupOfRank = new Int32Array(run.definitions.ranks);
  for (const [group, { ranks }] of programs.entries()) for (const rank of ranks) groupOfRank[rank] = group;
  const totals = programs.map(({ name }) => ({
    name,
    isRole: roles.length > 0,
    ranks: [] as number[],
    ticks: 0,
    waitTicks: 0,
    idleTicks: 0,
    sent: 0,
    received: 0,
  }));
  for (const [location, rank] of rankOf.entries()) {
    const group = totals[groupOfRank[rank]];
    for (let row = sends.first[location]; row < sends.end[location] && totals.length > 1; row++) {
      const target = totals[groupOfRank[sends.peer.get(row)]];
      if (!target || target === group) continue;
      group.sent += sends.bytes.get(row);
      target.received += sends.bytes.get(row);
    }
    if (rankOf[location - 1] === rank) continue;
    const waiting = byRank.subarray(rank * PATTERNS.length, (rank + 1) * PATTERNS.length);
    group.ranks.push(rank);
    if (calls.end[location] === calls.first[location]) continue;
    group.ticks +=
      calls.leave.get(calls.end[location] - 1) -
      (init[rank] < 0 ? locationStart[location] : calls.leave.get(init[rank]));
    group.waitTicks += waiting.reduce((sum, ticks, pattern) => sum + (IS_THREAD[pattern] ? 0 : ticks), 0);
    group.idleTicks +=
      waiting[Pattern["late-sender"]] + waiting[Pattern["late-sender-probe"]] + waiting[Pattern["wait-in-poll"]];
  }
  const groups = totals.map(({ idleTicks, sent, received, ...group }) => ({
    ...group,
    isServer:
      group.ranks.length * 2 < groupOfRank.length &&
      idleTicks > group.ticks * (received > sent * ONE_WAY_RATIO ? MOSTLY_IDLE : ALWAYS_IDLE),
  }));
  return { groups, groupOfRank };
}
