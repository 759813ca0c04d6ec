export interface TimeTick {
  readonly seconds: number;
  readonly label: string;
}

const UNITS = ["s", "ms", "µs", "ns"];

/** A time with as many decimals as it takes to tell steps of `resolution` apart, in the unit that suits `magnitude`. */
export function formatTime(seconds: number, resolution: number, magnitude = Math.abs(seconds)): string {
  const unit = Math.min(UNITS.length - 1, Math.max(0, -Math.floor(Math.log10(magnitude || 1) / 3)));
  const decimals = Math.min(12, Math.max(0, -Math.floor(Math.log10(resolution) + 1e-9) - 3 * unit));
  return `${(seconds * 1000 ** unit).toFixed(decimals)} ${UNITS[unit]}`;
}

/** Round times for an axis of some pixels, far enough apart for their labels. */
export function timeTicks(from: number, to: number, pixels: number): TimeTick[] {
  const least = ((to - from) * 110) / Math.max(pixels, 220);
  if (!(least > 0)) return [];
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.max(0, Math.ceil(from / step));
  return Array.from({ length: Math.max(0, Math.floor(to / step) - first + 1) }, (_, index) => {
    const seconds = (first + index) * step;
    return { seconds, label: formatTime(seconds, step, to) };
  });
}
