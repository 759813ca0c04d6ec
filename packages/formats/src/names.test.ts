import { comparableName } from "@rankscope/core/internal";
import { expect, test } from "vitest";
import { mpiRegion, regionNamed } from "./names.js";

test.each([
  "MPI_Wait()",
  "MPI_Wait()  ",
  "MPI_Wait() C",
  "MPI_Wait",
  "PMPI_Wait",
  "mpi_wait_",
  "MPI_WAIT",
  "mpi_wait_f08_",
])("%j is MPI_Wait", (written) => expect(regionNamed(written)).toEqual({ name: "MPI_Wait", paradigm: "mpi" }));

test("mpiP's bare names get their prefix", () => {
  expect(mpiRegion("Wait")).toEqual({ name: "MPI_Wait", paradigm: "mpi" });
  expect(mpiRegion("Reduce_scatter").name).toBe("MPI_Reduce_scatter");
});

test("a program's own mpi_setup is not MPI", () => {
  expect(regionNamed("mpi_setup")).toEqual({ name: "mpi_setup", paradigm: "user" });
});

test("file and line are kept apart from the name", () => {
  expect(regionNamed("FILE *open_log(const char *, real (*)[3]) C [{log.c} {282,1}-{334,1}]  ")).toEqual({
    name: "open_log",
    paradigm: "user",
    file: "log.c",
    line: 282,
  });
});

test.each(["__grid_m_MOD_refine", "grid_m_mp_refine_", "__grid_m_NMOD_refine", "_QMgrid_mPrefine", "refine$grid_m_"])(
  "%s is grid_m::refine",
  (symbol) => expect(regionNamed(symbol).name).toBe("grid_m::refine"),
);

test("OpenMP barriers and device calls are told by name", () => {
  expect(regionNamed("!$omp implicit barrier @a.c:14")).toMatchObject({ paradigm: "openmp", role: "barrier" });
  expect(regionNamed("cudaMemcpy").paradigm).toBe("device");
  expect(regionNamed("cutoff").paradigm).toBe("user");
});

test.each([
  ["int grid::Send(grid *, int)", "grid::Send(grid*, int)", "grid::Send"],
  ["Y_SOLVE", "y_solve_", "y_solve"],
  ["GRID_M::REFINE", "grid_m::refine", "grid_m::refine"],
  ["std::map<int, int> &load<T>(int) const", "load<T>(int)", "load<T>"],
])("%s and %s compare as one function", (...names) => {
  expect(new Set(names.map(comparableName)).size).toBe(1);
});

test("names that are no signatures compare whole", () => {
  expect(comparableName("halo exchange (x)")).not.toBe(comparableName("halo exchange (y)"));
  expect(comparableName("A::operator()(int)")).not.toBe(comparableName("A::operator<<(int)"));
});
