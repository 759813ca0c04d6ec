// What a recorder left out, or a reader mended, cannot be seen in written events. Its warnings therefore travel as
// properties of the archive, one for each code, with a message on each line.
import type { Warning } from "@rankscope/core";

/** "warning repair blind recording lacks ranks", as a property's name reads. */
const PROPERTY = /^warning( repair)?( blind)? (.+)$/;

export function warningProperties(warnings: readonly Warning[]): Record<string, string> {
  const properties: Record<string, string> = {};
  for (const { code, message, repair, blind } of warnings) {
    const name = `warning${repair ? " repair" : ""}${blind ? " blind" : ""} ${code}`;
    properties[name] = [properties[name] ?? [], message.replaceAll("\n", " ")].flat().join("\n");
  }
  return properties;
}

export function splitWarnings(properties: Record<string, string>): {
  metadata: Record<string, string>;
  warnings: Warning[];
} {
  const metadata: Record<string, string> = {};
  const warnings: Warning[] = [];
  for (const [name, value] of Object.entries(properties)) {
    const [, repair, blind, words] = PROPERTY.exec(name) ?? [];
    if (words === undefined) metadata[name] = value;
    else {
      const kind = { code: words.replaceAll(" ", "-"), ...(repair && { repair: true }), ...(blind && { blind: true }) };
      warnings.push(...value.split("\n").map((message) => ({ ...kind, message })));
    }
  }
  return { metadata, warnings };
}
