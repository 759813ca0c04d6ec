import { useEffect, useRef, useState } from "preact/hooks";

/** Everything about what is shown, with its defaults. The address holds whatever differs from them. */
const DEFAULTS = {
  run: 0,
  /** The name of an analysis, or empty for the timeline. */
  analysis: "",
  /** Whether that analysis takes all the runs together. */
  joint: false,
  /** The two runs of a comparison. */
  before: 0,
  after: 1,
  /** In seconds. If `to` is not after `from`, it is the run's own first range. */
  from: 0,
  to: 0,
  rank: 0,
  /** 0 for the run's own first range. */
  ranks: 0,
  /** Opened ranks and threads, as in "3,3.1", or "auto" for those that the run opens with. */
  open: "auto",
  grouped: true,
  links: true,
  path: false,
  search: "",
  /** "ideal", "predicted", "fix", or the index of another run. */
  compare: "",
  /** The finding whose fix is replayed, counted from 1. */
  fix: 1,
  latency: "",
  bandwidth: "",
  balance: "",
  nonBlocking: "",
  /** What is added to a time above to get the time below, unless the time is the first range. */
  offset: 0,
  /** Whether the linked views follow the lower timeline. */
  lower: false,
  /** Counted from 1. */
  finding: 0,
  /** The selected wait: its rank, thread, start and end. */
  wait: "",
  tree: false,
  /** The place whose source is shown, as in "amr.c:10", and a region there. */
  source: "",
  region: "",
};

export type View = Readonly<typeof DEFAULTS>;

/** With `isStep`, the browser's back button undoes the change. A quick series of gestures is one step. */
export type ChangeView = (change: Partial<View>, isStep?: boolean | "gesture") => void;

export interface ViewProps {
  readonly view: View;
  readonly change: ChangeView;
}

/** What does not carry over to another run. */
export const OF_ONE_RUN: Partial<View> = {
  from: 0,
  to: 0,
  rank: 0,
  ranks: 0,
  open: "auto",
  compare: "",
  offset: 0,
  lower: false,
  finding: 0,
  wait: "",
};

/** Browsers limit how often the address may change. */
const ADDRESS_DELAY_MS = 150;
const GESTURE_PAUSE_MS = 600;

function readAddress(): View {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(DEFAULTS).map(([name, fallback]) => {
    const text = given.get(name);
    if (text === null || typeof fallback === "string") return [name, text?.slice(0, 1000) ?? fallback];
    if (typeof fallback === "boolean") return [name, text === "true"];
    return [name, Math.abs(Number(text)) < 1e9 ? Number(text) : fallback];
  });
  return Object.fromEntries(entries);
}

function addressOf(view: View): string {
  const changed = Object.entries(view).filter(([name, value]) => value !== DEFAULTS[name as keyof View]);
  return `#${new URLSearchParams(changed.map(([name, value]) => [name, String(value)]))}`;
}

export function useView(): ViewProps {
  const [view, setView] = useState(readAddress);
  const latest = useRef(view);
  const lastGesture = useRef(Number.NEGATIVE_INFINITY);
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);

  useEffect(() => {
    const follow = (): void => {
      clearTimeout(timer.current);
      lastGesture.current = Number.NEGATIVE_INFINITY;
      latest.current = readAddress();
      setView(latest.current);
    };
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  const change: ChangeView = (changes, kind) => {
    const now = performance.now();
    const isStep = kind === "gesture" ? now - lastGesture.current > GESTURE_PAUSE_MS : kind;
    if (kind) lastGesture.current = kind === "gesture" ? now : Number.NEGATIVE_INFINITY;
    const save = (): void => history.replaceState(null, "", addressOf(latest.current));
    clearTimeout(timer.current);
    if (isStep) save();
    latest.current = { ...latest.current, ...changes };
    if (isStep) history.pushState(null, "", addressOf(latest.current));
    else timer.current = setTimeout(save, ADDRESS_DELAY_MS);
    setView(latest.current);
  };
  return { view, change };
}
