import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { needs, temporaryFolder } from "../support.js";
import { matchedWaits, mpirun, record, regionsOf, SLOW } from "./support.js";

describe.runIf(needs("mpicc.openmpi", "lmp", "hpcc"))("Debian's programs", () => {
  test("the default names LAMMPS's force computation as the hotspot", SLOW, () => {
    const melt = ["lmp", "-in", "/usr/share/lammps/examples/melt/in.melt", "-log", "none"];
    const run = record([...mpirun(4), ...melt]);
    matchedWaits(run);
    const own = Object.values(regionsOf(run)).filter(({ region }) => !region.startsWith("MPI_"));
    expect(own.sort((a, b) => b.exclusiveSeconds - a.exclusiveSeconds)[0].region).toBe("LAMMPS_NS::PairLJCut::compute");
  });

  test("hpcc records with no unmatched message", SLOW, () => {
    const cwd = temporaryFolder();
    const input = fs.readFileSync("/usr/share/doc/hpcc/examples/_hpccinf.txt", "utf8");
    fs.writeFileSync(
      path.join(cwd, "hpccinf.txt"),
      input.replace(/^\d+(?=\s+Ns)/m, "200").replace(/^\d+(?=\s+Ps)/m, "1"),
    );
    const run = record([...mpirun(2), "hpcc"], [], { cwd });
    expect(fs.readFileSync(path.join(cwd, "hpccoutf.txt"), "utf8")).toContain("Success=1");
    matchedWaits(run);
    expect(regionsOf(run)).toHaveProperty("MPI_Alltoall");
  });
});
