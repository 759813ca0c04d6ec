import { InputError } from "./errors.js";
import { formatCount } from "./format.js";

/** Sizes past which input is refused, all well above real use. */
export const LIMITS = {
  locations: 500_000,
  callDepth: 100_000,
  callPaths: 20_000_000,
  nameLength: 1_000_000,
} as const;

const LABELS: Record<keyof typeof LIMITS, string> = {
  locations: "ranks and threads",
  callDepth: "nested calls",
  callPaths: "distinct call paths",
  nameLength: "characters in one name",
};

/** Refuses `path` if `value` is past a limit. Call it before allocating. */
export function checkLimit(limit: keyof typeof LIMITS, value: number, path: string): void {
  if (value <= LIMITS[limit]) return;
  throw new InputError(
    `${path}: more than ${formatCount(LIMITS[limit])} ${LABELS[limit]}, which is the limit. ` +
      "If the file is not damaged, record a smaller or filtered run.",
  );
}
