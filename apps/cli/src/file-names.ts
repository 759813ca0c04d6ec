// Browsers and other programs go by a file's name, so what is written must be what the name says.
import { InputError } from "@rankscope/core";

const OURS = ["json", "csv", "markdown", "svg", "dot", "arrow", "parquet", "html"];
const SYNONYMS: Readonly<Record<string, string>> = { md: "markdown", gv: "dot", feather: "arrow", htm: "html" };
const FOREIGN =
  /^([sx]html?|xht|mht(ml)?|xml|svgz|png|jpe?g|gif|webp|tiff?|pdf|e?ps|tsv|xlsx?|ods|docx?|tex|ya?ml|toml|(nd|geo)json|jsonl|h5|hdf5|np[yz]|pkl|sqlite|prv|cubex|tar|tgz|zip|bz2|xz|zst|7z)$/;

const GZIP = /\.gz$/i;

/** The format that a name stands for, under any ".gz". Names such as out.txt and run.8 stand for none. */
export function formatOfName(name: string): string | undefined {
  const extension = /\.(\w+)$/.exec(name.replace(GZIP, ""))?.[1].toLowerCase() ?? "";
  const format = Object.hasOwn(SYNONYMS, extension) ? SYNONYMS[extension] : extension;
  return OURS.includes(format) || FOREIGN.test(format) ? format : undefined;
}

/** Refuses a name that stands for anything but `format`, which is "folder" for a folder. */
export function checkName(name: string, format: string, advice: string): void {
  const named = format === "folder" && GZIP.test(name) ? "gzip" : (formatOfName(name) ?? format);
  if (named === format) return;
  const written = format === "folder" ? "a folder" : format;
  throw new InputError(`${name}: this name stands for ${named}, but ${written} would be written. ${advice}`);
}
