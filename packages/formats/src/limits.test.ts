// The limits that docs/formats.md states.
import { PROFILE } from "@rankscope/core";
import { expect, test } from "vitest";
import { ANCHOR, archive, members } from "./cube/test-sample.js";
import { openFiles } from "./profiles/testing.js";

const LONG = "f".repeat(1_000_001);
const tau = (name) => `1 templated_functions\n"${name}" 1 0 5 5 0\n`;
const IBM_TABLE = "MPI Routine #calls avg. bytes time(sec)\nMPI_Recv 1 8.0 1.0\n";
const MPIP_TASKS = "@ mpiP\n@--- MPI Time (seconds) ---\nTask AppTime MPITime MPI%\n";
const withAnchor = async (anchor) => ({
  "p.cubex": await archive({ ...members(), "anchor.xml": Buffer.from(anchor) }),
});

const CASES = {
  "500,000 ranks and threads": {
    tau: () => ({ "profile.500000.0.0": tau("main") }),
    mpip: () => ({ report: `${MPIP_TASKS}500000 1 1 100\n` }),
    mpitrace: () => ({ report: `Data for MPI rank 0 of 500001:\n${IBM_TABLE}` }),
    paraver: () => ({ "t.prv": "#Paraver (x):1_ns:1(1):1:1(500001:1)\n" }),
  },
  "100,000 nested calls": {
    tau: () => ({ "profile.0.0.0": tau(`${"f => ".repeat(100_000)}f`) }),
    chrome: () => ({ "t.json": `[${'{"ph":"B","name":"f","ts":0},'.repeat(100_001)}` }),
    cube: () => withAnchor(ANCHOR.replace("<cnode", `${'<cnode calleeId="0">'.repeat(100_001)}<cnode`)),
  },
  "1,000,000 characters in one name": {
    tau: () => ({ "profile.0.0.0": tau(LONG) }),
    chrome: () => ({ "t.json": `[{"ph":"X","ts":0,"dur":1,"name":"${LONG}"}]` }),
    cube: () => withAnchor(ANCHOR.replace("<name>", `<name>${LONG}`)),
    paraver: () => ({
      "t.prv": "#Paraver (x):1_ns:1(1):1:1(1:1)\n2:1:1:1:1:0:60000019:1\n",
      "t.pcf": `EVENT_TYPE\n0 60000019 User function\nVALUES\n1 ${LONG}\n`,
    }),
  },
  "nests more than 1,000 deep": {
    chrome: () => ({ "t.json": `[{"ph":"X","args":${"[".repeat(1000)}` }),
  },
  "too short for the 4000000000 timers": {
    tau: () => ({ "profile.0.0.0": tau("main").replace("1", "4000000000") }),
  },
};

const cases = Object.entries(CASES).flatMap(([cause, byFormat]) =>
  Object.entries(byFormat).map(([format, files]) => [format, cause, files]),
);

test.each(cases)("%s is refused with: %s", async (_, cause, files) => {
  await expect(openFiles(await files()).then((run) => run.get(PROFILE))).rejects.toThrow(cause);
});
