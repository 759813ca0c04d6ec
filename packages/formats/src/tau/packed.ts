import { InputError } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";
import { joinBytes } from "../bytes/content.js";
import { isMeasurement } from "../profiles/numbers.js";
import type { Thread, Trial } from "./trial.js";

const NEWEST_VERSION = 2;
const MAX_METRICS = 10_000;
const MAX_ATTRIBUTES = 1_000_000;

/** Reads what Java's DataOutputStream wrote. `need` waits for bytes, so a false count cannot make it allocate. */
class JavaInput {
  private bytes: Uint8Array = new Uint8Array(0);
  private view = new DataView(this.bytes.buffer);
  private at = 0;
  private readonly decoder = new TextDecoder();

  constructor(
    private readonly pieces: AsyncIterator<Uint8Array>,
    readonly path: string,
  ) {}

  async need(length: number): Promise<void> {
    let available = this.bytes.length - this.at;
    if (available >= length) return;
    if (length > 2 ** 29) this.fail("one thread claims more than 512 MiB");
    const pieces = [this.bytes.subarray(this.at)];
    while (available < length) {
      const { done, value } = await this.pieces.next();
      if (done) this.fail("it is cut short");
      pieces.push(value);
      available += value.length;
    }
    this.bytes = joinBytes(pieces);
    this.view = new DataView(this.bytes.buffer);
    this.at = 0;
  }

  async skip(length: number): Promise<void> {
    await this.need(length);
    this.at += length;
  }

  int(): number {
    this.at += 4;
    return this.view.getInt32(this.at - 4);
  }

  double(): number {
    this.at += 8;
    return this.view.getFloat64(this.at - 8);
  }

  async count(what: string, max = 2 ** 31): Promise<number> {
    await this.need(4);
    const count = this.int();
    return count >= 0 && count <= max ? count : this.fail(`it claims ${count} ${what}`);
  }

  async text(): Promise<string> {
    await this.need(2);
    const length = this.view.getUint16(this.at);
    await this.skip(2 + length);
    return this.decoder.decode(this.bytes.subarray(this.at - length, this.at));
  }

  async list<T>(what: string, max: number, item: () => Promise<T>): Promise<T[]> {
    const items: T[] = [];
    for (let left = await this.count(what, max); left > 0; left--) items.push(await item());
    return items;
  }

  /** The item whose index comes next. */
  pick<T>(items: readonly T[]): T {
    return items[this.int()] ?? this.fail("it uses a name that it does not define");
  }

  fail(cause: string): never {
    throw new InputError(`${this.path}: the packed profile is damaged: ${cause}. Copy the file again.`);
  }
}

async function readThreadId(input: JavaInput, trial: Trial): Promise<Thread> {
  await input.need(12);
  const [node, context, thread] = [input.int(), input.int(), input.int()];
  if (node < -1 || context < 0 || thread < 0) input.fail("a thread has a negative number");
  return trial.thread(node, context, thread);
}

async function eachThread(input: JavaInput, trial: Trial, visit: (thread: Thread) => Promise<void>): Promise<void> {
  const threads = await input.count("threads");
  checkLimit("locations", threads, input.path);
  for (let left = threads; left > 0; left--) await visit(await readThreadId(input, trial));
}

async function readHeader(input: JavaInput, trial: Trial): Promise<void> {
  await input.skip(6);
  const version = await input.count("as its version");
  const oldestReader = await input.count("as its version");
  if (oldestReader > NEWEST_VERSION) {
    throw new InputError(
      `${input.path}: version ${version} of the packed format is newer than this reader. ` +
        "Unpack it with `paraprof --dump`, and give that folder.",
    );
  }
  const headerBytes = await input.count("header bytes");
  if (version < 2) return input.skip(headerBytes);
  await input.skip(await input.count("header bytes"));
  const readAttributes = async (thread?: Thread): Promise<void> => {
    await input.list("attributes", MAX_ATTRIBUTES, async () => {
      trial.describe(await input.text(), await input.text(), thread);
    });
  };
  await readAttributes();
  await eachThread(input, trial, readAttributes);
}

/** ParaProf's `.ppk`, once unzipped. */
export async function readPacked(trial: Trial, bytes: AsyncIterator<Uint8Array>): Promise<void> {
  const input = new JavaInput(bytes, trial.path);
  const maxNames = 5_000_000;
  await readHeader(input, trial);
  const metrics = await input.list("metrics", MAX_METRICS, async () => trial.metrics.idOf((await input.text()).trim()));
  const groups = await input.list("groups", maxNames, () => input.text());
  const timers = await input.list("functions", maxNames, async () => {
    const timer = trial.timers.idOf(await input.text());
    const count = await input.count("groups of a function", groups.length);
    await input.need(4 * count);
    trial.groups[timer] = Array.from({ length: count }, () => input.pick(groups)).join("|");
    return timer;
  });
  const userEvents = await input.list("user events", maxNames, async () => trial.userEvents.idOf(await input.text()));

  await eachThread(input, trial, async (thread) => {
    const rows = await input.count("functions of a thread", timers.length);
    await input.need(rows * (20 + 16 * metrics.length));
    const timer = new Int32Array(rows);
    const values = new Float64Array(rows * (1 + 2 * metrics.length));
    for (let row = 0, at = 0; row < rows; row++) {
      timer[row] = input.pick(timers);
      values[at] = input.double();
      if (values[at++] < 0) input.fail("a number of calls is negative");
      input.double(); // Calls of subroutines.
      for (let left = 2 * metrics.length; left > 0; left--) values[at++] = input.double();
    }
    if (!values.every(isMeasurement)) input.fail("a timer's value is not a number");
    thread.timers = [{ metrics, timer, values }];

    const events = await input.count("user events of a thread", userEvents.length);
    await input.need(events * 40);
    thread.userEvents = Array.from({ length: events }, () => ({
      event: input.pick(userEvents),
      count: input.int(),
      min: input.double(),
      max: input.double(),
      mean: input.double(),
      sumOfSquares: input.double(),
    }));
  });
}
