// Checks what a program passes to the libraries. The command line has checked its flags by then, under their own names.
import type { ZodObject } from "zod";
import type { Analysis } from "../contracts/plugin.js";
import { InputError } from "../errors.js";
import type { Selection } from "../model/scope.js";
import type { Settings } from "../model/settings.js";
import { suggestion } from "../suggest.js";

function checkNames(owner: string, options: object, known: readonly string[]): void {
  const [unknown] = Object.entries(options).find(([name, value]) => value !== undefined && !known.includes(name)) ?? [];
  if (unknown === undefined) return;
  const advice = known.length > 0 ? suggestion(unknown, known) || ` It has: ${known.join(", ")}.` : " It has none.";
  throw new InputError(`${owner} has no option "${unknown}".${advice}`);
}

/** The options of `owner` as its zod schema makes them. One that is unknown or wrong is named as it was given. */
export function checkedOptions<Options>(owner: string, schema: Analysis<Options>["options"], options: object): Options {
  const { shape, catchall } = (schema as ZodObject | undefined)?.def ?? { shape: {} };
  if (shape && !catchall) checkNames(owner, options, Object.keys(shape));
  const parsed = schema?.safeParse(options);
  if (!parsed || parsed.success) return (parsed?.data ?? {}) as Options;
  const [{ path, message }] = parsed.error.issues;
  throw new InputError(path.length > 0 ? `${owner}, option "${String(path[0])}": ${message}` : message);
}

/** What each option of `T` must be, for those that have no schema: zod is too slow to load for every run. */
export type OptionRules<T> = {
  readonly [Name in keyof T]-?: readonly [what: string, fits: (value: unknown) => boolean];
};

const isNumber = (value: unknown): boolean => typeof value === "number" && !Number.isNaN(value);
const isIndex = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0;
const isIndices = (value: unknown): value is number[] =>
  (Array.isArray(value) || ArrayBuffer.isView(value)) && (value as number[]).every(isIndex);

export const RULES = {
  flag: ["true or false", (value: unknown) => typeof value === "boolean"],
  count: ["a whole number above 0", (value: unknown) => isIndex(value) && value !== 0],
  seconds: ["a number of seconds", isNumber],
  bytes: ["a number of bytes", isNumber],
  text: ["text", (value: unknown) => typeof value === "string"],
  list: ["an array", Array.isArray],
  object: ["an object", (value: unknown) => typeof value === "object" && value !== null],
  function: ["a function", (value: unknown) => typeof value === "function"],
} as const;

export function checkRules<T extends object>(owner: string, options: T, rules: OptionRules<T>): void {
  checkNames(owner, options, Object.keys(rules));
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const [what, fits] = rules[name as keyof T];
    if (fits(value)) continue;
    const given =
      typeof value === "string" ? `the text "${value}"` : Array.isArray(value) ? JSON.stringify(value) : String(value);
    throw new InputError(`${owner}, option "${name}": it must be ${what}, not ${given}.`);
  }
}

export const SELECTION_RULES: OptionRules<Selection> = {
  from: RULES.seconds,
  to: RULES.seconds,
  ranks: ["an array of ranks, such as [0, 1]", isIndices],
  within: RULES.text,
  steps: ["the first and the last step, such as [1, 10]", (value) => isIndices(value) && value.length === 2],
};

export const SETTINGS_RULES: OptionRules<Settings> = {
  strict: RULES.flag,
  correctClocks: RULES.flag,
  minShare: ["a fraction, such as 0.05", isNumber],
  productionSteps: RULES.count,
  loop: RULES.count,
  groups: RULES.object,
};
