const INTERVAL_MS = 200;

let resumedAt = 0;

/** Long work awaits this between its pieces. A few times a second it lets the event loop turn, which Ctrl-C waits for. */
export async function pause(): Promise<void> {
  if (performance.now() - resumedAt < INTERVAL_MS) return;
  await new Promise((resolve) => setTimeout(resolve));
  resumedAt = performance.now();
}
