import * as z from "zod";

// Schemas for options that people type with a unit. Each also takes a plain number, in the base unit.

type Quantity<T = number> = z.ZodType<T, unknown>;

function typed<T>(placeholder: string, expected: string, parse: (text: string) => T | undefined): Quantity<T> {
  return z
    .union([z.number(), z.string()])
    .transform((input, context) => {
      const value = parse(String(input).trim());
      if (value === undefined) context.addIssue(`"${input}" is not ${expected}.`);
      return value as T;
    })
    .meta({ placeholder });
}

function withUnit(placeholder: string, expected: string, factorOf: (unit: string) => number | undefined): Quantity {
  return typed(placeholder, expected, (text) => {
    const [, digits, unit] = /^((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(.*)$/i.exec(text) ?? [];
    // Rounded, so that 1.5us is the same number as 1.5e-6.
    const value = digits && Number((Number(digits) * (factorOf(unit) ?? Number.NaN)).toPrecision(15));
    return Number.isFinite(value) ? Number(value) : undefined;
  });
}

const SECONDS = new Map(Object.entries({ "": 1, s: 1, sec: 1, ms: 1e-3, us: 1e-6, ns: 1e-9, min: 60, h: 3600 }));

function prefixFactor(prefix: string, isBinary: boolean): number {
  return (isBinary ? 1024 : 1000) ** (prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0);
}

export function seconds(): Quantity {
  return withUnit("TIME", "a time such as 4us or 1.5s", (unit) => SECONDS.get(unit.toLowerCase().replace(/[µμ]/, "u")));
}

/** A bare K, M or G is binary, as in Slurm and in MPI libraries' settings. */
export function bytes(): Quantity {
  return withUnit("SIZE", "a size such as 64KiB or 2GB", (unit) => {
    const [match, prefix, binary, byte] = /^([kmgt]?)(i?)(b?)$/i.exec(unit) ?? [];
    return match === undefined ? undefined : prefixFactor(prefix, binary !== "" || byte === "");
  });
}

/** A small b is bits, and a capital one bytes. */
export function bytesPerSecond(): Quantity {
  return withUnit("RATE", "a rate such as 10Gb/s (bits) or 12.5GB/s (bytes)", (unit) => {
    const [match, prefix, binary, kind] = /^([kKmMgGtT]?)(i?)(b|bit|B|[bB]yte)(?:\/s|ps)$/.exec(unit) ?? [];
    if (match === undefined) return unit === "" ? 1 : undefined;
    return prefixFactor(prefix, binary !== "") / (kind === "b" || kind === "bit" ? 8 : 1);
  });
}

export function fraction(): Quantity {
  return withUnit("SHARE", "a share such as 5% or 0.05", (unit) => (unit === "%" ? 0.01 : unit === "" ? 1 : undefined));
}

/** A whole number of at least 1. */
export function count(): Quantity {
  return typed("N", "a whole number of 1 or more", (text) =>
    /^0*[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined,
  );
}

/** One or more of `item`: an array, a repeated flag, or text with commas. */
export function list<T>(item: z.ZodType<T>): Quantity<T[]> {
  const split = (input: unknown): unknown[] =>
    [input]
      .flat()
      .flatMap((part: unknown) => (typeof part === "string" ? part.split(",").map((s) => s.trim()) : [part]));
  return z.preprocess(split, z.array(item).min(1)).meta({ placeholder: `${item.meta()?.placeholder ?? "VALUE"},…` });
}

const MAX_RANK = 10_000_000;

/** An inclusive range such as 3-8, or one number. */
export function range(): Quantity<[number, number]> {
  return typed("A-B", "a number or a rising range such as 0-3", (text) => {
    const [, first, last = first] = /^(\d+)(?:\s*[-–]\s*(\d+))?$/.exec(text) ?? [];
    return Number(first) <= Number(last) && Number(last) <= MAX_RANK ? [Number(first), Number(last)] : undefined;
  });
}

/** Ranks such as 0-3,8. */
export function ranks(): Quantity<number[]> {
  return list(range())
    .transform((ranges) =>
      ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, k) => first + k)),
    )
    .meta({ placeholder: "RANKS" });
}
