import { type Finding, InputError, REPLAY, type Remedy, type Run } from "@rankscope/core";
import { remembered } from "@rankscope/report/session";
import { alignment, TimeBase, Timeline } from "@rankscope/timeline/internal";
import type { LaneId } from "./requests.js";

/** Each is as large as its run's own timeline. Two let one go back and forth between replays. */
const MAX_REPLAYS = 2;
const EXAMPLES = { latency: "4us", bandwidth: "10Gb/s" };

/** On the command line a bare number is in seconds or bytes, which nobody who fills in a form means. */
function checkUnits(replay: LaneId["replay"]): void {
  for (const [name, example] of Object.entries(EXAMPLES)) {
    const text =
      typeof replay === "object" && !("finding" in replay) ? replay[name as keyof typeof EXAMPLES] : undefined;
    if (Number(text)) throw new InputError(`The ${name} "${text}" needs a unit, as in ${example}.`);
  }
}

/** The timelines of some runs, and of their latest replays. */
export class Lanes {
  private readonly recorded = new Map<number, Promise<Timeline>>();
  /** The one that was used last comes last. */
  private readonly replays = new Map<string, Promise<Timeline>>();

  constructor(
    private readonly runOf: (index: number) => Run,
    private readonly findingsOf: (index: number) => Promise<readonly Finding[]>,
  ) {}

  async timeline({ run: index, replay }: LaneId): Promise<Timeline> {
    const run = this.runOf(index);
    if (!replay) return remembered(this.recorded, index, () => Timeline.of(run));
    checkUnits(replay);
    const { replays } = this;
    const key = JSON.stringify([index, replay]);
    const timeline = remembered(replays, key, async () => {
      const request = replay !== "ideal" && "finding" in replay ? await this.fixOf(index, replay.finding) : replay;
      const retimed = await (await (await run.whole.get(REPLAY))(request)).retimed();
      // The same point of the program comes at another time in a replay.
      const moved = async (time?: number): Promise<number | undefined> =>
        time && time + (await alignment(await TimeBase.of(run), await TimeBase.of(retimed), 0, time));
      const { selection } = run;
      return Timeline.of(
        retimed.narrow({ ...selection, from: await moved(selection.from), to: await moved(selection.to) }),
      );
    });
    replays.delete(key);
    replays.set(key, timeline);
    for (const [oldKey, old] of [...replays].slice(0, -MAX_REPLAYS)) {
      replays.delete(oldKey);
      // Requests that wait for it are answered first.
      Promise.allSettled([old, timeline]).then(([done]) => {
        if (done.status === "fulfilled") setTimeout(() => done.value.release());
      });
    }
    return timeline;
  }

  private async fixOf(index: number, finding: number): Promise<{ remedy: Remedy }> {
    const remedy = (await this.findingsOf(index))[finding - 1]?.remedy;
    if (!remedy) throw new InputError(`Finding ${finding} has no fix that can be replayed.`);
    return { remedy };
  }
}
