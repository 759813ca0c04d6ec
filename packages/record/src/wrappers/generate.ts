import { CollectiveOp } from "@rankscope/core";
import {
  FILE_OPERATIONS,
  JOB_SIGNATURE,
  MAX_COUNTERS,
  MAX_RECORD_BYTES,
  NEIGHBOR_TAG,
  RECORD_FIELDS,
  RecordKind,
  SLEEP_ACCESS,
  THINNED_SHARE,
} from "../raw/format.js";
import { LOCAL, WRAPPED, type Wrapped } from "./table.js";

/** The names of the parameters of each type. Any other is a pointer that is only passed on. */
const PARAMETERS: Readonly<Record<string, string>> = {
  int: "dest source tag recvtag root length level code mode color key reorder high indegree outdegree",
  "int *": "flag index indices done",
  "const char *": "path",
  COUNT: "count sendcount recvcount targetcount",
  "const COUNT *": "sendcounts recvcounts",
  UNIT: "unit",
  MPI_Count: "elements",
  MPI_Aint: "address extent",
  MPI_Offset: "offset",
  MPI_Datatype: "type sendtype recvtype targettype filetype",
  "const MPI_Datatype *": "sendtypes recvtypes",
  MPI_Comm: "comm bridge",
  "MPI_Comm *": "created freed",
  MPI_Request: "queried",
  "MPI_Request *": "handle handles",
  "MPI_Status *": "status statuses",
  "MPI_Message *": "message",
  MPI_File: "file",
  "MPI_File *": "opened",
  MPI_Win: "win",
  "MPI_Win *": "window",
  MPI_Op: "op",
  MPI_Info: "info",
  MPI_Group: "group remote",
  MPI_Errhandler: "errors",
};

const TYPES = new Map(
  Object.entries(PARAMETERS).flatMap(([type, names]) => names.split(" ").map((name) => [name, type] as const)),
);

const parametersOf = ({ parameters }: Wrapped): string[] => parameters.split(" ").filter(Boolean);

function declaration(parameter: string, { name }: Wrapped): string {
  const [count, unit] = name.endsWith("_c") ? ["MPI_Count", "MPI_Aint"] : ["int", "int"];
  return `${(TYPES.get(parameter) ?? "void *").replace("COUNT", count).replace("UNIT", unit)} ${parameter}`;
}

function statements({
  name,
  before,
  started,
  finished,
  always = "",
  found,
  isThinnable,
}: Wrapped): (string | undefined)[] {
  return [
    isThinnable ? `if (thin_out(CALL_${name})) return end_thinned(FORWARD);` : undefined,
    `thread *t = ${found ? "begin_call" : "enter_call"}(CALL_${name}, CALLER);`,
    "if (!t) return FORWARD;",
    before,
    "audit(t); int result = FORWARD; audit(t);",
    started && `if (result == MPI_SUCCESS) { ${started} }`,
    found && `if (result == MPI_SUCCESS && !(${found})) { ${always} miss_poll(t); return result; }`,
    found ? "hit_poll(t);" : "return_call(t);",
    finished && `if (result == MPI_SUCCESS || result == MPI_ERR_IN_STATUS) { ${finished} }`,
    always,
    "leave_call(t);",
    "return result;",
  ];
}

function wrapper(call: Wrapped): string {
  const parameters = parametersOf(call);
  const real = call.isOpaque
    ? `((int (*)(${parameters.map(() => "void *").join(", ") || "void"}))rsc_real[CALL_${call.name}])`
    : `REAL(${call.name})`;
  const body = (call.body ? [call.body] : statements(call))
    .filter(Boolean)
    .join("\n  ")
    .replaceAll("FORWARD", `${real}(${parameters.join(", ")})`)
    .replaceAll("NAME", `"MPI_${call.name}"`);
  const signature = parameters.map((parameter) => declaration(parameter, call)).join(", ") || "void";
  return `static int wrap_${call.name}(${signature}) {\n  ${body}\n}\n`;
}

const enumeration = (prefix: string, values: Readonly<Record<string, number>>): string =>
  `enum {\n${Object.entries(values)
    .map(([name, value]) => `  ${prefix}${name} = ${value},\n`)
    .join("")}};\n`;

/** The runtime is built without mpi.h, so it sees every parameter as a word. */
function header(calls: readonly Wrapped[], later: readonly Wrapped[]): string {
  const entries = calls.map((call) => {
    const words = parametersOf(call).map((_, at) => `a${at}`);
    return `  X(${call.name}, (${words.map((word) => `word ${word}`).join(", ") || "void"}), (${words.join(", ")}))`;
  });
  return [
    enumeration("", { MAX_COUNTERS, MAX_RECORD_BYTES, NEIGHBOR_TAG, SLEEP_ACCESS, THINNED_SHARE }),
    enumeration("RECORD_", RecordKind),
    enumeration("ACCESS_", Object.fromEntries(FILE_OPERATIONS.map((name, at) => [name, at]))),
    enumeration("OPERATION_", CollectiveOp),
    enumeration("CALL_", { ...Object.fromEntries(calls.map(({ name }, at) => [name, at])), COUNT: calls.length }),
    `#define FIELD_COUNTS ${Object.values(RECORD_FIELDS).map(({ length }) => length)}`,
    `#define JOB_SIGNATURE "${JOB_SIGNATURE}"`,
    `#define LATER_FUNCTIONS ${later.map(({ name }) => `"PMPI_${name}",`).join(" ")}`,
    `${["#define FUNCTIONS(X)", ...entries].join(" \\\n")}\n`,
  ].join("\n");
}

export interface Generated {
  /** The wrapped functions, by their numbers. */
  readonly calls: readonly string[];
  /** By path below the folder of the C source. */
  readonly files: Readonly<Record<string, string>>;
}

/** The functions of mpi.h that have no row in the table and may wait. */
function timedOnly(mpiHeader: string, known: readonly Wrapped[]): Wrapped[] {
  const names = new Set(known.map(({ name }) => name));
  return Array.from(mpiHeader.matchAll(/\bint\s+PMPI_(\w+)\s*\(([^()]*)\)/g)).flatMap(([, name, list]) => {
    if (names.has(name) || LOCAL.test(name)) return [];
    names.add(name);
    const parameters = /^\s*(void)?\s*$/.test(list) ? [] : list.split(",").map((_, at) => `word${at}`);
    return { name, parameters: parameters.join(" "), isOpaque: true };
  });
}

/** The wrappers for an MPI, given its preprocessed mpi.h. */
export function generateWrappers(mpiHeader: string): Generated {
  const declared = new Set(Array.from(mpiHeader.matchAll(/\bPMPI_(\w+)\s*\(/g), ([, name]) => name));
  const known = WRAPPED.flatMap((call) => [call, { ...call, name: `${call.name}_c` }]).filter(({ name }) =>
    declared.has(name),
  );
  const calls = [...known, ...timedOnly(mpiHeader, known)];
  const table = `EXPORT void *rsc_wrappers[CALL_COUNT] = {\n${calls.map(({ name }) => `  wrap_${name},\n`).join("")}};\n`;
  return {
    calls: calls.map(({ name }) => `MPI_${name}`),
    files: {
      "calls.h": header(
        calls,
        WRAPPED.filter(({ name }) => !declared.has(name)),
      ),
      "mpi/wrappers.c": ['#include "layer.h"\n', ...calls.map(wrapper), table].join("\n"),
    },
  };
}
