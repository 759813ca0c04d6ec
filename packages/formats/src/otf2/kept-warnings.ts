// What a recorder left out cannot be seen in the events, so its warnings travel as properties of the archive.
import type { Warning } from "@rankscope/core";

/** "warning repair blind recording lacks ranks", as a property's name reads. */
const PROPERTY = /^warning( repair)?( blind)? (recording .+)$/;

export function warningProperties(warnings: readonly Warning[]): Record<string, string> {
  return Object.fromEntries(
    warnings
      .filter(({ code }) => code.startsWith("recording-"))
      .map(({ code, message, repair, blind }) => [
        `warning${repair ? " repair" : ""}${blind ? " blind" : ""} ${code}`,
        message,
      ]),
  );
}

export function splitWarnings(properties: Record<string, string>): {
  metadata: Record<string, string>;
  warnings: Warning[];
} {
  const metadata: Record<string, string> = {};
  const warnings: Warning[] = [];
  for (const [name, message] of Object.entries(properties)) {
    const [, repair, blind, words] = PROPERTY.exec(name) ?? [];
    if (words === undefined) metadata[name] = message;
    else
      warnings.push({
        code: words.replaceAll(" ", "-"),
        message,
        ...(repair && { repair: true }),
        ...(blind && { blind: true }),
      });
  }
  return { metadata, warnings };
}
