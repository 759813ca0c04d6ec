import type { TargetedPointerEvent } from "preact";
import { useRef, useState } from "preact/hooks";
import { panned, type Window, zoomedRanks, zoomedTime } from "./navigate.js";

export type Move = (change: Partial<Window>) => void;
type PointerInput = TargetedPointerEvent<HTMLElement>;

/** In pixels from the corner of the element. */
export interface Spot {
  readonly x: number;
  readonly y: number;
}

/** Below this many pixels, a press is a click. */
const DRAG_PIXELS = 4;
const WHEEL_LINE_PIXELS = 30;

export function spotOf(event: MouseEvent): Spot {
  const { left, top } = (event.currentTarget as HTMLElement).getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/** The wheel zooms in time at the pointer, and with Alt in ranks. Sideways, or with Shift, it pans. */
export function onWheel(event: WheelEvent, window: Window, move: Move): void {
  event.preventDefault();
  const { clientWidth, clientHeight } = event.currentTarget as HTMLElement;
  const { x, y } = spotOf(event);
  const [across, down] = [event.deltaX, event.deltaY].map(
    (delta) => delta * (event.deltaMode === 0 ? 1 : WHEEL_LINE_PIXELS),
  );
  // A pinch comes as a wheel with Ctrl, in small steps.
  const factor = Math.exp(Math.max(-0.7, Math.min(0.7, down * (event.ctrlKey ? 0.01 : 0.0025))));
  if (event.altKey) move(zoomedRanks(window, factor, y / clientHeight));
  else if (event.shiftKey || Math.abs(across) > Math.abs(down)) move(panned(window, (across || down) / clientWidth));
  else move(zoomedTime(window, factor, x / clientWidth));
}

export function onKey(event: KeyboardEvent, window: Window, move: Move): void {
  const rows = Math.ceil(window.ranks / 4);
  const keys: [string[], Partial<Window>][] = [
    [["+", "=", "w"], zoomedTime(window, 1 / 1.6)],
    [["-", "s"], zoomedTime(window, 1.6)],
    [["ArrowLeft", "a"], panned(window, -0.2)],
    [["ArrowRight", "d"], panned(window, 0.2)],
    [["ArrowUp"], { rank: window.rank - rows }],
    [["ArrowDown"], { rank: window.rank + rows }],
    [["]"], zoomedRanks(window, 0.5)],
    [["["], zoomedRanks(window, 2)],
  ];
  const change = keys.find(([names]) => names.includes(event.key))?.[1];
  if (!change) return;
  event.preventDefault();
  move(change);
}

interface DragHandlers {
  /** While the pointer is down and has moved. `origin` is the window at the press. */
  onDrag?(start: Spot, now: Spot, origin: Window): void;
  /** At the end of a drag that marks a box, which is every drag if there is no `onDrag`, or else one with Shift. */
  onBox(start: Spot, end: Spot): void;
  onClick(spot: Spot): void;
  onHover?(spot: Spot | null): void;
}

/** Tells clicks, drags and boxes apart. Spread `events` on the element, and draw `box`. */
export function useDrag(
  window: Window,
  { onDrag, onBox, onClick, onHover }: DragHandlers,
): { box: readonly [Spot, Spot] | null; events: Record<string, (event: PointerInput) => void> } {
  const press = useRef<{ start: Spot; origin: Window; isBox: boolean; hasMoved: boolean } | null>(null);
  const [box, setBox] = useState<readonly [Spot, Spot] | null>(null);
  const release = (): void => {
    press.current = null;
    setBox(null);
  };
  const events = {
    onPointerDown(event: PointerInput): void {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      press.current = { start: spotOf(event), origin: window, isBox: event.shiftKey || !onDrag, hasMoved: false };
    },
    onPointerMove(event: PointerInput): void {
      const [now, down] = [spotOf(event), press.current];
      onHover?.(down ? null : now);
      if (!down) return;
      down.hasMoved ||= Math.hypot(now.x - down.start.x, now.y - down.start.y) > DRAG_PIXELS;
      if (down.hasMoved && down.isBox) setBox([down.start, now]);
      else if (down.hasMoved) onDrag?.(down.start, now, down.origin);
    },
    onPointerUp(event: PointerInput): void {
      const down = press.current;
      release();
      if (down && !down.hasMoved) onClick(down.start);
      else if (down?.isBox) onBox(down.start, spotOf(event));
    },
    onPointerCancel: release,
    onPointerLeave: () => onHover?.(null),
  };
  return { box, events };
}
