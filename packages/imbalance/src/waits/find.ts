// Runs the kernel in ../../assembly/waits.
import { CallKind, COMMUNICATION, type Communication, portable, type Run } from "@rankscope/core";
import { callKindOf, createTable, type Rows, type Task, WAITS } from "@rankscope/core/internal";
import {
  type Band,
  bandsOf,
  buffersOf,
  byCallPath,
  DEPENDENCES,
  type Dependences,
  runKernel,
  runOnTables,
} from "@rankscope/engine";
import { kernel } from "../kernel.generated.js";
import { Pattern, TRAITS } from "../patterns.js";
import { blockingOf, warnOfBlindTime } from "./blind.js";
import type { Waiting } from "./keys.js";
import { Streams } from "./streams.js";

interface Setup extends Pick<Dependences, "rows"> {
  readonly communication: Communication;
  /** By join: the call that the others waited for. */
  readonly lastCalls: Int32Array;
  /** By call path. */
  readonly mayBlock: Uint8Array;
  readonly kinds: Uint8Array;
  readonly findsStalls: boolean;
}

interface Kernel {
  findWaits(firstLocation: number, endLocation: number, findsStalls: boolean): void;
}

const SECONDS_PER_CALL = 25e-9;

const task = portable<Task<Setup, Band, { waits: Rows; blindTicks: Float64Array }>>(
  import.meta.url,
  "imbalance/waits",
  async (setup) => {
    const { communication, lastCalls, findsStalls } = setup;
    const inputs = { ...communication, ...setup, ...Pattern, traits: TRAITS, callPaths: setup.kinds.length };
    let streams: Streams | undefined;
    const host = (): WebAssembly.ModuleImports => ({
      lastCallOf: (join: number) => lastCalls[join],
      lastComputing(location: number, from: number, to: number) {
        streams ??= Streams.of(communication);
        return streams?.lastComputing(communication.rankOf[location], from, to) ?? from;
      },
    });
    return async ({ first, end }) =>
      runKernel(kernel, { inputs, layouts: { waits: WAITS }, host }, (exports: Kernel, outputs) => {
        exports.findWaits(first, end, findsStalls);
        const value = { waits: outputs.take("waits"), blindTicks: outputs.floats("blindTicks") };
        return { value, transfer: buffersOf([value.waits]) };
      });
  },
);

async function find(run: Run, setup: Setup): Promise<Pick<Waiting, "waits" | "blindTicks">> {
  const waits = createTable(run.host.store, WAITS);
  const blindTicks = new Float64Array(setup.kinds.length);
  await runOnTables(run.host, {
    task,
    shared: setup,
    inputs: bandsOf(setup.communication),
    estimatedSeconds: setup.communication.calls.length * SECONDS_PER_CALL,
    onOutput(found) {
      waits.append(found.waits);
      for (let callPath = 0; callPath < blindTicks.length; callPath++)
        blindTicks[callPath] += found.blindTicks[callPath];
    },
  });
  return { waits, blindTicks };
}

export async function findWaiting(run: Run): Promise<Waiting> {
  const [communication, { rows, joins, instances }] = await Promise.all([run.get(COMMUNICATION), run.get(DEPENDENCES)]);
  const [mayBlock, kinds] = [blockingOf(run), byCallPath(run, CallKind.None, callKindOf)];
  const setup = { communication, rows, lastCalls: joins.lastCalls, mayBlock, kinds };
  const { waits, blindTicks } = await find(run, { ...setup, findsStalls: false });
  warnOfBlindTime(run, blindTicks, communication.end - communication.start);
  const streams = Streams.of(communication);
  const stalls = streams ? (await find(run, { ...setup, findsStalls: true })).waits : waits;
  return { waits, stalls, streams, times: instances, blindTicks };
}
