import type { Run } from "../contracts/plugin.js";

/** The code of the warning that a written part carries if what it waited for lies outside it. */
export const LACKS_CONTEXT = "part-lacks-context";

/** Whether the trace was cut from a run without what explains its waiting, so that causes and replays would mislead. */
export function lacksContext({ warnings }: Run): boolean {
  return warnings.some(({ code }) => code === LACKS_CONTEXT);
}
