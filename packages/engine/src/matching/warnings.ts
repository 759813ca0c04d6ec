import type { Communication, Run } from "@rankscope/core";
import { CallKind, formatCount, plural } from "@rankscope/core";
import { callKindOf, formatList } from "@rankscope/core/internal";
import type { MessageMatching } from "./messages.js";

const SENDING: readonly number[] = [CallKind.Send, CallKind.Ssend, CallKind.Bsend, CallKind.Rsend, CallKind.Sendrecv];

/** Some producers time a function and do not record its messages, as EZTrace does with MPI_Sendrecv. */
function silentSenders({ callTree, definitions: { regions } }: Run, { calls, sends }: Communication): string[] {
  const isInMpi = callTree.under((region) => regions[region].paradigm === "mpi");
  const silent = new Set<number>();
  for (let node = 1; node < callTree.length; node++)
    if (!isInMpi[callTree.parent[node]]) silent.add(callTree.region[node]);
  for (const region of silent) if (!SENDING.includes(callKindOf(regions[region]))) silent.delete(region);
  for (let location = 0; location < sends.first.length; location++) {
    // A call that the run never left may lack its record for that reason alone. The location's End follows it.
    const last = calls.end[location] - 2;
    if (last >= calls.first[location] && calls.leave.get(last) === calls.enter.get(last + 1))
      silent.delete(callTree.region[calls.callPath.get(last)]);
    for (let row = sends.first[location]; row < sends.end[location] && silent.size > 0; row++) {
      silent.delete(callTree.region[calls.callPath.get(sends.call.get(row))]);
    }
  }
  return [...silent].map((region) => regions[region].name);
}

/** Says which operations have no partner in the trace, and which figures that touches. */
export function warnOfUnmatched(run: Run, communication: Communication, messages: MessageMatching): void {
  const { sends, collectives, unmatched } = communication;
  if (unmatched.sends + messages.unmatchedReceives > 0) {
    const lone = [
      unmatched.sends > 0 ? [`${formatCount(unmatched.sends)} of ${plural(sends.length, "send")}`] : [],
      messages.unmatchedReceives > 0 ? [plural(messages.unmatchedReceives, "completed receive")] : [],
    ];
    const open = messages.openReceives ? `, and no completion for ${plural(messages.openReceives, "receive")}` : "";
    run.warn({
      code: "unmatched-messages",
      message:
        `The trace has no partner for ${formatList(lone.flat())}${open}. ` +
        "Waiting for them cannot be known, so point-to-point waiting is a lower bound.",
      repair: true,
      blind: true,
    });
  }
  if (unmatched.collectives > 0) {
    run.warn({
      code: "unmatched-collectives",
      message:
        `${formatCount(unmatched.collectives)} of ${formatCount(collectives.length)} collective calls lack some ` +
        "member's part in the trace. They are left out, so waiting in collectives is a lower bound.",
      repair: true,
      blind: true,
    });
  }
  const silent = run.definitions.ranks > 1 ? silentSenders(run, communication) : [];
  if (silent.length > 0) {
    run.warn({
      code: "unrecorded-messages",
      message: `No call of ${formatList(silent)} has a message in this trace, so message counts and bytes may be too low.`,
    });
  }
}
