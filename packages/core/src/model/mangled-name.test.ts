import { expect, test } from "vitest";
import { demangledName } from "./mangled-name.js";

// The names are those of `c++filt --no-params`, without template arguments and anonymous namespaces.
test.each([
  ["_Z13jacobi_kernelPKfPfiiS1_", "jacobi_kernel"],
  ["_Z4step4Grid", "step"],
  ["_ZL5relaxPPv", "relax"],
  ["_ZNK4grid5Block4sizeEv", "grid::Block::size"],
  ["_ZN4dim3C2Ejjj", "dim3::dim3"],
  ["_ZN4GridD1Ev", "Grid::~Grid"],
  ["_ZN12_GLOBAL__N_14fillILi128EEEvPf", "fill<…>"],
])("%s is %s", (symbol, name) => expect(demangledName(symbol)).toBe(name));

test.each(["main", "_Z", "_Z99short", "_ZN4GridplERKS_", "_Zone"])("%s stays as it is", (symbol) =>
  expect(demangledName(symbol)).toBe(symbol),
);
