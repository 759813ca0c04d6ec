import { execFileSync } from "node:child_process";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { cliJson, needs } from "../support.js";
import {
  build,
  expectNear,
  LATER_MPIS,
  matchedWaits,
  mpirun,
  program,
  record,
  regionsOf,
  SLOW,
  STOPWATCH,
  sleepsIn,
} from "./support.js";

describe.runIf(needs("mpicc.mpich", "otf2-print")).each(["mpich", ...LATER_MPIS])("MPI 4 under %s", SLOW, (mpi) => {
  const recordCase = (name, options) =>
    record([...mpirun(2, mpi), build(program("mpi4.c"), { mpi, flags: STOPWATCH }), name], [], options);
  const pairsOf = (run) => cliJson(["messages", run]).tables.pairs.map(({ messages, bytes }) => [messages, bytes]);

  test("MPI_Isendrecv receives what was sent, whatever its buffer and tag", () => {
    const run = recordCase("exchange");
    matchedWaits(run);
    const events = execFileSync("otf2-print", [path.join(run, "traces.otf2")], { encoding: "utf8" });
    const received = Array.from(
      events.matchAll(/^MPI_IRECV .*Tag: (\d+), Length: (\d+)/gm),
      ([, tag, bytes]) => `${tag} ${bytes}`,
    );
    expect(received.sort()).toEqual(["5 8", "5 8", "6 8", "6 8"]);
  });

  test("two communicators from one group stay apart", () => {
    const run = recordCase("groups");
    matchedWaits(run);
    expect(pairsOf(run)).toEqual([
      [1, 16],
      [1, 16],
    ]);
  });

  test("a receiver waits for the last partition, whether it polls or blocks", () => {
    let printed = "";
    const run = recordCase("partitions", { onOutput: (text) => (printed = text) });
    expect(pairsOf(run)).toEqual([[2, 256]]);
    const waited = (call) =>
      matchedWaits(run).tables.callPaths.find(
        ({ callPath, pattern }) => callPath.at(-1) === call && /^late-sender|^wait-in-poll/.test(pattern),
      ).seconds;
    expectNear(waited("MPI_Wait"), sleepsIn(printed)[0][1]);
    // The time between two polls is the program's, and a rank may lose its core there.
    expectNear(waited("MPI_Parrived"), regionsOf(run).MPI_Parrived.inclusiveSeconds);
  });

  test("what the library does inside a call is not the program's, and a function without a wrapper of its own is timed", () => {
    const run = recordCase("settings");
    matchedWaits(run);
    expect(
      Object.keys(regionsOf(run))
        .filter((name) => name.startsWith("MPI_"))
        .sort(),
    ).toEqual(
      ["Comm_set_info", "File_close", "File_open", "File_set_atomicity", "File_set_info", "Finalize", "Init"].map(
        (name) => `MPI_${name}`,
      ),
    );
  });
});
