import { type Finding, formatPercent, type Run } from "@rankscope/core";
import { type Account, secondsOf } from "../account/account.js";
import type { Phase } from "../account/basis.js";

/** What the seconds of findings are held against. All are summed over ranks. */
export class Scale {
  readonly isProduction: boolean;
  /** The run has steps, or is so long that it was traced in windows. */
  readonly isRepetitive: boolean;
  /** The share of the run that a trace in windows holds, or 1. */
  readonly traced: number;
  private readonly steady: number;
  private readonly whole: number;

  constructor(
    run: Run,
    private readonly account: Account,
    readonly ranks: number,
  ) {
    this.isProduction = run.settings.productionSteps !== undefined;
    this.traced = Math.min(1, Math.abs(Number(run.metadata["traced share"]))) || 1;
    this.isRepetitive = account.basis.loop !== undefined || this.traced < 1;
    this.steady = secondsOf(account.in("steady")) * account.basis.weight;
    this.whole = this.steady + secondsOf(account.in("start-up")) + secondsOf(account.in("shutdown"));
  }

  /** A finding's fields for some recorded seconds. The steps count as often as the real job has them. */
  fields(phase: Phase, seconds: number): Pick<Finding, "part"> & { seconds: number } {
    if (phase === "steady") return { seconds: seconds * this.account.basis.weight };
    return { seconds, ...(!this.isProduction && { part: phase }) };
  }

  fractionOf({ seconds, part }: Pick<Finding, "seconds" | "part">): number {
    return Math.min(1, (seconds ?? 0) / (part || this.isProduction ? this.whole : this.steady)) || 0;
  }

  /** "31% of the time in the steps" */
  shareOf(stake: Pick<Finding, "seconds" | "part">): string {
    const name = this.isProduction ? "the production run" : stake.part ? "the whole run" : this.account.basis.name;
    return `${formatPercent(this.fractionOf(stake))} of ${name}`;
  }
}
