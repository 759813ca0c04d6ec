import type { CounterQuantity, CounterRule } from "@rankscope/core/internal";

// Of the rules for one quantity, the first whose events a run has is used. Names are compared after `canonicalName`.

export type Family = "papi" | "perf" | "likwid" | "blueGene";

/** One rule for each of several events that count the same thing. */
function anyOf(quantity: CounterQuantity, ...names: string[]): CounterRule[] {
  return names.map((name) => ({ quantity, events: { [name]: 1 } }));
}

/** Intel's arithmetic instructions by vector width, with the numbers in each. An FMA counts as two instructions. */
function intelArithmetic(name: (kind: string) => string): CounterRule[] {
  const weights = (precision: string, numbers: number[], isWeighted: boolean): Record<string, number> =>
    Object.fromEntries(
      ["scalar", "128b_packed", "256b_packed", "512b_packed"]
        .map((width, index) => [name(`${width}_${precision}`), isWeighted ? numbers[index] : 1])
        .slice(0, numbers.length),
    );
  return (["flops", "floatInstructions"] as const).flatMap((quantity) => {
    const isWeighted = quantity === "flops";
    const optional = {
      ...weights("double", [1, 2, 4, 8], isWeighted),
      ...weights("single", [1, 4, 8, 16], isWeighted),
    };
    return [
      { quantity, events: weights("double", [1, 2, 4], isWeighted), optional },
      { quantity, events: weights("single", [1, 4, 8], isWeighted), optional },
    ];
  });
}

const BLUE_GENE: CounterRule[] = [
  ...anyOf("cycles", "PEVT_CYCLES"),
  { quantity: "instructions", events: { PEVT_INST_XU_ALL: 1, PEVT_INST_QFPU_ALL: 1 } },
  ...anyOf("instructions", "PEVT_INST_ALL"),
  ...anyOf("integerInstructions", "PEVT_INST_XU_ALL"),
  ...anyOf("floatInstructions", "PEVT_INST_QFPU_ALL"),
  ...anyOf("flops", "PEVT_INST_QFPU_FPGRP1"),
  ...anyOf("loads", "PEVT_LSU_COMMIT_CACHEABLE_LDS"),
  ...anyOf("l1LoadMisses", "PEVT_LSU_COMMIT_LD_MISSES"),
  ...anyOf("prefetchBufferMisses", "PEVT_L1P_BAS_MISS"),
  // The L2 is the last cache, and all cores share it.
  ...(["l2LoadMisses", "memoryLoads", "l2Misses", "lastLevelMisses"] as const).map((quantity) => ({
    quantity,
    events: { PEVT_L2_MISSES: 1 },
    perNode: true,
  })),
  { quantity: "memoryBytes", events: { PEVT_L2_FETCH_LINE: 128, PEVT_L2_STORE_LINE: 128 }, perNode: true },
];

const PAPI: CounterRule[] = [
  ...anyOf("cycles", "PAPI_TOT_CYC", "UNHALTED_CORE_CYCLES"),
  ...anyOf("instructions", "PAPI_TOT_INS", "INSTRUCTION_RETIRED", "INSTRUCTIONS_RETIRED"),
  ...anyOf("integerInstructions", "PAPI_INT_INS"),
  ...anyOf("floatInstructions", "PAPI_FP_INS"),
  ...anyOf("loadInstructions", "PAPI_LD_INS"),
  ...anyOf("storeInstructions", "PAPI_SR_INS"),
  ...anyOf("branchInstructions", "PAPI_BR_INS"),
  ...anyOf("branchMisses", "PAPI_BR_MSP"),
  ...anyOf("flops", "PAPI_FP_OPS"),
  { quantity: "flops", events: { PAPI_DP_OPS: 1 }, optional: { PAPI_SP_OPS: 1 } },
  ...anyOf("flops", "PAPI_SP_OPS"),
  ...anyOf("loads", "PAPI_LD_INS"),
  ...anyOf("l1LoadMisses", "PAPI_L1_LDM", "PAPI_L1_DCM"),
  ...anyOf("l2LoadMisses", "PAPI_L2_LDM", "PAPI_L2_DCM"),
  ...anyOf("memoryLoads", "PAPI_L3_LDM", "PAPI_L3_DCM", "PAPI_L3_TCM"),
  ...anyOf("l1Misses", "PAPI_L1_DCM", "PAPI_L1_TCM"),
  ...anyOf("l2Misses", "PAPI_L2_DCM", "PAPI_L2_TCM"),
  ...anyOf("lastLevelMisses", "PAPI_L3_TCM", "PAPI_L3_DCM"),
  { quantity: "memoryBytes", events: { "UNC_M_CAS_COUNT:RD": 64, "UNC_M_CAS_COUNT:WR": 64 }, perNode: true },
  { quantity: "memoryBytes", events: { "UNC_M_CAS_COUNT:ALL": 64 }, perNode: true },
  ...anyOf("stallCycles", "PAPI_RES_STL", "RESOURCE_STALLS:ANY", "RESOURCE_STALLS"),
];

const PERF: CounterRule[] = [
  ...anyOf("cycles", "cycles", "cpu-cycles", "cpu_clk_unhalted.thread", "cpu_clk_unhalted.thread_p"),
  ...anyOf("instructions", "instructions", "inst_retired.any_p", "inst_retired"),
  ...intelArithmetic((kind) => `fp_arith_inst_retired.${kind}`),
  ...anyOf("flops", "fp_ret_sse_avx_ops.all"),
  ...anyOf("loadInstructions", "L1-dcache-loads"),
  ...anyOf("storeInstructions", "L1-dcache-stores"),
  ...anyOf("branchInstructions", "branches", "branch-instructions"),
  ...anyOf("branchMisses", "branch-misses"),
  ...anyOf("loads", "L1-dcache-loads"),
  ...anyOf("l1LoadMisses", "mem_load_retired.l1_miss", "L1-dcache-load-misses"),
  ...anyOf("l2LoadMisses", "mem_load_retired.l2_miss", "LLC-loads"),
  ...anyOf("memoryLoads", "mem_load_retired.l3_miss", "LLC-load-misses"),
  ...anyOf("l1Misses", "L1-dcache-load-misses"),
  ...anyOf("l2Misses", "l2_rqsts.miss"),
  ...anyOf("lastLevelMisses", "cache-misses"),
  { quantity: "lastLevelMisses", events: { "LLC-load-misses": 1 }, optional: { "LLC-store-misses": 1 } },
  {
    quantity: "memoryBytes",
    events: { "uncore_imc/cas_count_read/": 64, "uncore_imc/cas_count_write/": 64 },
    perNode: true,
  },
  ...anyOf("stallCycles", "stalled-cycles-backend", "cycle_activity.stalls_total"),
  // In nanoseconds, where no unit is printed.
  { quantity: "cpuSeconds", events: { "task-clock": 1e-9 } },
  { quantity: "cpuSeconds", events: { "cpu-clock": 1e-9 } },
];

const LIKWID: CounterRule[] = [
  ...anyOf("cycles", "CPU_CLK_UNHALTED_CORE", "CPU_CLOCKS_UNHALTED", "PM_RUN_CYC"),
  ...anyOf("instructions", "INSTR_RETIRED_ANY", "RETIRED_INSTRUCTIONS", "PM_RUN_INST_CMPL"),
  ...intelArithmetic((kind) => `FP_ARITH_INST_RETIRED_${kind.toUpperCase()}`),
  ...anyOf("flops", "RETIRED_SSE_AVX_FLOPS_ALL"),
  ...(["loadInstructions", "loads"] as const).flatMap((quantity) =>
    anyOf(quantity, "MEM_INST_RETIRED_ALL_LOADS", "MEM_UOPS_RETIRED_LOADS", "LS_DISPATCH_LOADS"),
  ),
  ...anyOf("storeInstructions", "MEM_INST_RETIRED_ALL_STORES", "MEM_UOPS_RETIRED_STORES", "LS_DISPATCH_STORES"),
  ...anyOf("branchInstructions", "BR_INST_RETIRED_ALL_BRANCHES", "RETIRED_BRANCH_INSTR"),
  ...anyOf("branchMisses", "BR_MISP_RETIRED_ALL_BRANCHES", "RETIRED_MISP_BRANCH_INSTR"),
  ...anyOf("l1LoadMisses", "MEM_LOAD_RETIRED_L1_MISS"),
  ...anyOf("l2LoadMisses", "MEM_LOAD_RETIRED_L2_MISS"),
  ...anyOf("memoryLoads", "MEM_LOAD_RETIRED_L3_MISS"),
  ...anyOf("l1Misses", "L1D_REPLACEMENT"),
  ...anyOf("l2Misses", "L2_RQSTS_MISS"),
  ...anyOf("lastLevelMisses", "MEM_LOAD_RETIRED_L3_MISS"),
  // One thread of each socket reports these and the others report zero, so they add up.
  { quantity: "memoryBytes", events: { CAS_COUNT_RD: 64, CAS_COUNT_WR: 64 } },
  { quantity: "memoryBytes", events: { CAS_CMD_RD: 64, CAS_CMD_WR: 64 } },
  { quantity: "memoryBytes", events: { "Memory data volume [GBytes]": 1e9 } },
  ...anyOf("stallCycles", "CYCLE_ACTIVITY_STALLS_TOTAL"),
];

export const VOCABULARY: Readonly<Record<Family, readonly CounterRule[]>> = {
  blueGene: BLUE_GENE,
  papi: PAPI,
  perf: PERF,
  likwid: LIKWID,
};

/** Events that every rank of a node reads alike, whether or not a rule uses them. */
export const PER_NODE_EVENTS = /PEVT_(?:L2|MU|NW|PCIE)_|^uncore_|_unc_\w+::|^rapl:::|^power\//i;

/** Old Paraver traces give only a PAPI event's description. */
export const ALIASES: Readonly<Record<string, string>> = {
  INSTRUCTIONS_COMPLETED: "PAPI_TOT_INS",
  TOTAL_CYCLES: "PAPI_TOT_CYC",
  LEVEL_1_DATA_CACHE_MISSES: "PAPI_L1_DCM",
  LEVEL_2_DATA_CACHE_MISSES: "PAPI_L2_DCM",
  LEVEL_1_CACHE_MISSES: "PAPI_L1_TCM",
  LEVEL_2_CACHE_MISSES: "PAPI_L2_TCM",
  LEVEL_3_CACHE_MISSES: "PAPI_L3_TCM",
  FLOATING_POINT_INSTRUCTIONS: "PAPI_FP_INS",
  FLOATING_POINT_OPERATIONS: "PAPI_FP_OPS",
};
