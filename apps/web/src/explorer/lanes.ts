import { InputError, REPLAY, type Run } from "@rankscope/core";
import { remembered } from "@rankscope/report/session";
import { alignment, TimeBase, Timeline } from "@rankscope/timeline/internal";
import type { LaneId } from "./requests.js";

/** Each is as large as its run's own timeline. Two let one go back and forth between replays. */
const MAX_REPLAYS = 2;
const EXAMPLES = { latency: "4us", bandwidth: "10Gb/s" };

/** On the command line a bare number is in seconds or bytes, which nobody who fills in a form means. */
function checkUnits(replay: LaneId["replay"]): void {
  for (const [name, example] of Object.entries(EXAMPLES)) {
    const text = typeof replay === "object" ? replay[name as keyof typeof EXAMPLES] : undefined;
    if (Number(text)) throw new InputError(`The ${name} "${text}" needs a unit, as in ${example}.`);
  }
}

/** A form's field takes several regions with semicolons between them, since a C++ name has commas. */
function optionsOf(replay: NonNullable<LaneId["replay"]>): "ideal" | Record<string, unknown> {
  if (replay === "ideal") return replay;
  const regionsIn = (text?: string): string[] | undefined => text?.split(";").flatMap((name) => name.trim() || []);
  return { ...replay, balance: regionsIn(replay.balance), nonBlocking: regionsIn(replay.nonBlocking) };
}

/** The timelines of some runs, and of their latest replays. */
export class Lanes {
  private readonly recorded = new Map<number, Promise<Timeline>>();
  /** The one that was used last comes last. */
  private readonly replays = new Map<string, Promise<Timeline>>();

  constructor(private readonly runOf: (index: number) => Run) {}

  async timeline({ run: index, replay }: LaneId): Promise<Timeline> {
    const run = this.runOf(index);
    if (!replay) return remembered(this.recorded, index, () => Timeline.of(run));
    checkUnits(replay);
    const { replays } = this;
    const key = JSON.stringify([index, replay]);
    const timeline = remembered(replays, key, async () => {
      const retimed = await (await (await run.whole.get(REPLAY))(optionsOf(replay))).retimed();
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
}
