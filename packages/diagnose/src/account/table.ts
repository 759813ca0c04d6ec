import { type Chart, type Run, type Table, table } from "@rankscope/core";
import { capitalised } from "@rankscope/core/internal";
import { type Account, secondsOf } from "./account.js";
import { PARTS, type Part } from "./parts.js";

/** Sums of doubles leave such a share over where they should cancel. */
const ROUNDING = 1e-10;
/** Text leaves out the parts below this share. */
const SHOWN_SHARE = 0.001;
const WITHOUT_MPI = { "start-up": "Not yet started", shutdown: "Already ended" };
const TITLE = "Where the time went";

export function accountTable(account: Account, { trace, definitions }: Run): Table {
  const isTrace = trace !== undefined;
  const labels = definitions.regions.some(({ paradigm }) => paradigm === "mpi") ? PARTS : { ...PARTS, ...WITHOUT_MPI };
  const [whole, steady] = [secondsOf(account.entries), secondsOf(account.in("steady"))];
  const rows = (Object.keys(PARTS) as Part[])
    .map((part) => {
      const own = account.entries.filter((entry) => entry.part === part);
      const steadySeconds = part === "unselected" ? 0 : secondsOf(account.in("steady", part));
      return {
        part,
        label: labels[part],
        seconds: secondsOf(own),
        fraction: secondsOf(own) / whole,
        steadySeconds,
        steadyFraction: steadySeconds / steady,
        waitingSeconds: isTrace ? secondsOf(own.filter(({ isWaiting }) => isWaiting)) : null,
      };
    })
    .filter(({ part, fraction }) => part === "useful" || fraction > ROUNDING)
    .sort(
      (a, b) =>
        Number(b.part === "useful") - Number(a.part === "useful") ||
        b.steadySeconds - a.steadySeconds ||
        b.seconds - a.seconds,
    );
  const basis = capitalised(account.basis.name.replace(/^the (time )?/, ""));
  const isSame = steady >= (whole - secondsOf(account.in("steady", "unselected"))) * (1 - SHOWN_SHARE);
  const note = isTrace
    ? "Summed over ranks. Waiting counts for what caused it."
    : "Summed over ranks. Totals cannot tell waiting from moving data, so MPI's parts hold both.";
  const display = table(
    "account",
    TITLE,
    {
      label: { unit: "text", label: "Part" },
      steadySeconds: { unit: "seconds", label: isSame ? "Time" : basis },
      steadyFraction: { unit: "fraction", label: "Share" },
      seconds: { unit: "seconds", label: account.basis.edges || !isTrace ? "Whole run" : "Selection", detail: isSame },
    },
    rows.filter(
      ({ part, fraction, steadyFraction }) =>
        part === "useful" || fraction >= SHOWN_SHARE || steadyFraction >= SHOWN_SHARE,
    ),
    { note, topRows: rows.length },
  );
  const columns = {
    part: "text",
    seconds: "seconds",
    fraction: "fraction",
    steadySeconds: "seconds",
    steadyFraction: "fraction",
    waitingSeconds: "seconds",
    label: "text",
  } as const;
  return table("account", TITLE, columns, rows, { display });
}

export const ACCOUNT_CHART: Chart = {
  kind: "bar",
  name: "account",
  title: `${TITLE}, in the whole run`,
  table: "account",
  category: "label",
  values: ["seconds"],
};
