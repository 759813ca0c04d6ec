/** A computation that can pause at each `yield`. */
export type Work<Value> = Generator<void, Value>;

const SLICE_MS = 8;

export function atOnce<Value>(work: Work<Value>): Value {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Lets other requests be answered between its slices. */
export async function inSlices<Value>(work: Work<Value>): Promise<Value> {
  for (let start = performance.now(); ; ) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() - start < SLICE_MS) continue;
    await new Promise((resolve) => setTimeout(resolve));
    start = performance.now();
  }
}
