import * as z from "zod";
import { type Files, readBytes } from "../contracts/files.js";
import { InputError } from "../errors.js";
import type { Dimension } from "../model/placement.js";
import { fields } from "./fields.js";
import { bytes, bytesPerSecond, count, seconds } from "./quantities.js";
import { mesh, torus } from "./topology.js";

/** One node and the network between nodes, in base units. Whatever is left out is unknown. */
export interface Machine {
  readonly name?: string;
  /** Of a node. */
  readonly cores?: number;
  readonly threadsPerCore?: number;
  /** How many ranks a node usually runs. By default one on each core. */
  readonly ranksPerNode?: number;
  /** In hertz. */
  readonly clock?: number;
  /** Double-precision numbers in a vector register. */
  readonly simdWidth?: number;
  /** A core's peak, in double precision. */
  readonly flopsPerCycle?: number;
  /** A core's peak. */
  readonly instructionsPerCycle?: number;
  /** One thread's peak, where it cannot fill the core alone. */
  readonly threadInstructionsPerCycle?: number;
  /** A core's peak of everything but floating-point instructions, where those have a pipeline of their own. */
  readonly integerInstructionsPerCycle?: number;
  /** Innermost first. The last one's `line` is what one miss moves from memory. */
  readonly caches?: readonly { readonly name: string; readonly size: number; readonly line?: number }[];
  /** A node's peak. */
  readonly memoryBandwidth?: number;
  readonly network?: {
    /** Of a message between neighbouring nodes. */
    readonly latency?: number;
    /** Payload over one link, in one direction. */
    readonly bandwidth?: number;
    /** Added for each hop after the first. */
    readonly hopLatency?: number;
    readonly nodeLatency?: number;
    readonly nodeBandwidth?: number;
    readonly eagerLimit?: number;
    /** Of a torus or mesh. Without them all nodes hang on one switch. */
    readonly dimensions?: readonly Dimension[];
  };
}

/** What `--machine` takes: a built-in name, the path of a JSON file, or what such a file holds. */
export type MachineOption = string | Readonly<Record<string, unknown>>;

const VERSION = 1;
const MAX_FILE_BYTES = 1 << 20;

const BLUE_GENE_Q = {
  name: "Blue Gene/Q",
  cores: 16,
  threadsPerCore: 4,
  clock: "1.6GHz",
  simdWidth: 4,
  flopsPerCycle: 8,
  instructionsPerCycle: 2,
  threadInstructionsPerCycle: 1,
  integerInstructionsPerCycle: 1,
  caches: [
    { name: "L1", size: "16KiB", line: 64 },
    { name: "L1P", size: "4KiB", line: 128 },
    { name: "L2", size: "32MiB", line: 128 },
  ],
  memoryBandwidth: "42.6GB/s",
  // One midplane. Payload is 90% of a link's 2 GB/s.
  network: { torus: "4x4x4x4x2", bandwidth: "1.8GB/s", latency: "2.5us", hopLatency: "40ns" },
};

/** By name, in lower case and without punctuation. */
const BUILT_IN = new Map([
  ["bluegeneq", BLUE_GENE_Q],
  ["bgq", BLUE_GENE_Q],
]);

function hertz(): z.ZodType<number, unknown> {
  return z.union([z.number(), z.string()]).transform((input, context) => {
    const [, digits, prefix] = /^([\d.e+]+)\s*(?:([kmg]?)hz)?$/i.exec(String(input).trim()) ?? [];
    const value = Number(digits) * 1000 ** (prefix ? "kmg".indexOf(prefix.toLowerCase()) + 1 : 0);
    // A bare 2.4 means gigahertz to its writer, and would give shares of peak in the billions.
    if (!(value >= 1e6 && Number.isFinite(value))) context.addIssue(`"${input}" is not a clock rate such as 2.4GHz.`);
    return value;
  });
}

function description(): z.ZodType<Machine, unknown> {
  const rate = bytesPerSecond().refine((value) => value >= 1e3, "give a rate with its unit, such as 200GB/s.");
  const size = bytes().refine((value) => value > 0, "a size must be above zero.");
  const network = fields({
    latency: seconds(),
    bandwidth: rate,
    hopLatency: seconds(),
    nodeLatency: seconds(),
    nodeBandwidth: rate,
    eagerLimit: bytes(),
    torus: torus(),
    mesh: mesh(),
  })
    .refine((given) => !(given.torus && given.mesh), "give either torus or mesh.")
    .transform(({ torus, mesh, ...rest }) => ({ ...rest, dimensions: torus ?? mesh }));
  return fields({
    schema: z.literal(VERSION),
    name: z.string(),
    cores: count(),
    threadsPerCore: count(),
    ranksPerNode: count(),
    clock: hertz(),
    simdWidth: count(),
    flopsPerCycle: z.number().positive(),
    instructionsPerCycle: z.number().positive(),
    threadInstructionsPerCycle: z.number().positive(),
    integerInstructionsPerCycle: z.number().positive(),
    caches: z.array(z.strictObject({ name: z.string(), size, line: size.optional() })),
    memoryBandwidth: rate,
    network,
  });
}

/** The schema of a `--machine` option. `loadMachine` checks what it names. */
export function machine(): z.ZodType<MachineOption, unknown> {
  return z
    .union([z.string().min(1), z.record(z.string(), z.unknown())], "give bluegene-q or the path of a machine file.")
    .meta({ placeholder: "MACHINE" });
}

async function readDescription(path: string, files: Files): Promise<unknown> {
  const stat = await files.stat(path);
  if (!stat || stat.isFolder) {
    throw new InputError(`${path}: no such machine. Give bluegene-q, or the path of a JSON file that describes one.`);
  }
  if (stat.size > MAX_FILE_BYTES) throw new InputError(`${path}: larger than 1 MiB, the limit for a machine file.`);
  const text = new TextDecoder().decode(await readBytes(files, path));
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${path}: not JSON (${(error as Error).message}). A machine file reads {"cores": 64, …}.`);
  }
}

export async function loadMachine(option: MachineOption, files: Files): Promise<Machine> {
  const source = typeof option === "string" ? option : "machine";
  const data =
    typeof option === "string"
      ? (BUILT_IN.get(option.toLowerCase().replace(/[-_ /]/g, "")) ?? (await readDescription(option, files)))
      : option;
  const version = (data as { schema?: unknown } | null)?.schema;
  if (typeof version === "number" && version > VERSION) {
    throw new InputError(`${source}: written for a newer rankscope (schema ${version}). Update rankscope.`);
  }
  const parsed = description().safeParse(data);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues;
  throw new InputError([source, ...(path.length > 0 ? [path.join(".")] : []), message].join(": "));
}
