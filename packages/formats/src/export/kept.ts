// What a recorder left out, a reader mended or a cut took away cannot be seen in written events. It travels beside them
// as properties: one for each code of warning, with a message on each line.
import { type Run, type RunData, STEPS, type Warning } from "@rankscope/core";

/** The property that names the region to which a trace was cut. */
export const CUT_WITHIN = "cut within";
/** The code of a warning to whoever writes a part. It says nothing of the run itself. */
export const WRITTEN_PART = "written-part";

/** "warning repair blind recording lacks ranks", as a property's name reads. */
const PROPERTY = /^warning( repair)?( blind)? (.+)$/;
/** Warnings that any written events give again, or that are about another result than the written trace. */
const NEVER_KEPT = ["unrecorded-messages", "unanalysed-calls", "consistent-part", WRITTEN_PART];
/** Recordings of format 1 were stored with a warning of this, which harms no result. */
const ROUTINE = "recording merged polls";

export function keptProperties({ selection }: Run, warnings: readonly Warning[]): Record<string, string> {
  const properties: Record<string, string> = selection.within ? { [CUT_WITHIN]: selection.within } : {};
  for (const { code, message, repair, blind } of warnings.filter(({ code }) => !NEVER_KEPT.includes(code))) {
    const name = `warning${repair ? " repair" : ""}${blind ? " blind" : ""} ${code}`;
    properties[name] = [properties[name] ?? [], message.replaceAll("\n", " ")].flat().join("\n");
  }
  return properties;
}

/** Other properties are the run's metadata. */
export function fromProperties(
  properties: object,
): Required<Pick<RunData, "metadata" | "warnings" | "selection" | "providers">> {
  const metadata: Record<string, string> = {};
  const warnings: Warning[] = [];
  for (const [name, value] of Object.entries(properties).filter(([, value]) => typeof value === "string")) {
    const [, repair, blind, words] = PROPERTY.exec(name) ?? [];
    if (words === undefined) metadata[name] = value;
    else if (words !== ROUTINE) {
      const kind = { code: words.replaceAll(" ", "-"), ...(repair && { repair: true }), ...(blind && { blind: true }) };
      for (const message of value.split("\n")) warnings.push({ ...kind, message });
    }
  }
  const within: string | undefined = metadata[CUT_WITHIN];
  // The calls of one region, with gaps between them, would be taken for a loop of their own.
  const providers = within ? [{ key: STEPS, compute: async () => null }] : [];
  return { metadata, warnings, selection: { within }, providers };
}
