export type DecimalMark = "." | ",";

/** Digits may be grouped in threes by the other mark, a space or an apostrophe. Fortran writes 1.5D-3 and 1.5-103. */
function pattern(mark: DecimalMark): RegExp {
  const grouped = `[1-9]\\d{0,2}(?:[${mark === "." ? "," : "."}'’\\s]\\d{3})+`;
  return new RegExp(`^([+-]?)(${grouped}|\\d*)(?:[${mark}](\\d*))?(?:[edq]([+-]?\\d+)|([+-]\\d{3}))?$`, "i");
}

const PATTERNS = { ".": pattern("."), ",": pattern(",") };
const MAX_LENGTH = 400;
/** No measurement comes near this, and the product or ratio of two such numbers stays finite. */
const MAX_EXPONENT = 150;

/** The finite number that `text` spells with the given decimal mark, or undefined. */
export function parseNumber(text: string, mark: DecimalMark = "."): number | undefined {
  const match = text.length <= MAX_LENGTH && PATTERNS[mark].exec(text.trim().replaceAll("−", "-"));
  if (!match) return undefined;
  const [, sign, whole, decimals, exponent, bareExponent] = match;
  if ((!whole && !decimals) || (bareExponent && decimals === undefined)) return undefined;
  const value = Number(`${sign}${whole.replace(/\D/g, "")}.${decimals || 0}e${exponent ?? bareExponent ?? 0}`);
  return value === 0 || Math.abs(Math.log10(Math.abs(value))) < MAX_EXPONENT ? value : undefined;
}

/** The mark that a number proves by being readable with it alone, as 0,5 and 1,024.5 do and 1,024 does not. */
export function provenMark(text: string): DecimalMark | undefined {
  const [withPoint, withComma] = [parseNumber(text, "."), parseNumber(text, ",")];
  if ((withPoint === undefined) === (withComma === undefined)) return undefined;
  return withPoint === undefined ? "," : ".";
}
