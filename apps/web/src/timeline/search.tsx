import { formatCount } from "@rankscope/core";
import type { Match } from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import { Connection } from "../connection.js";
import type { ViewProps } from "../view.js";
import type { Window } from "./navigate.js";

interface Props extends ViewProps {
  readonly window: Window;
  readonly onMatch: (match: Match | null) => void;
}

/** Marks the regions whose names hold a text. Enter goes to the next of their calls, and with Shift to the one before. */
export function Search({ view, change, window, onMatch }: Props): VNode {
  const ask = useContext(Connection);
  const search = view.search.trim();
  const [found, setFound] = useState<{ search: string; match: Match | null }>();
  /** Keys may come faster than answers, and each goes on from the match before it. */
  const latest = useRef(Promise.resolve(found));
  const match = found?.search === search ? found.match : undefined;

  const go = (isBackward: boolean): void => {
    const isInSight = match && match.call.from >= window.from && match.call.from < window.to;
    latest.current = latest.current.then(async (before) => {
      const goesOn = before?.search === search && (isInSight || before !== found);
      const start = (goesOn && before.match?.cursor) || (isBackward ? window.to : window.from);
      const request = { lane: { run: view.run }, rank: window.rank, ranks: window.ranks, search, start, isBackward };
      const next = { search, match: await ask("next", request).catch(() => null) };
      setFound(next);
      onMatch(next.match);
      return next;
    });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && search) go(event.shiftKey);
    if (event.key !== "Escape") return;
    change({ search: "" });
    onMatch(null);
    (event.currentTarget as HTMLElement).blur();
  };
  return (
    <div class="search">
      <output aria-label="Matches" class="muted">
        {match ? `${formatCount(match.number)} of ${formatCount(match.count)}` : match === null && "No match"}
      </output>
      <input
        type="search"
        aria-label="Search regions"
        aria-invalid={match === null}
        placeholder="Search regions"
        maxLength={1000}
        value={view.search}
        onKeyDown={onKeyDown}
        onInput={({ currentTarget }) => change({ search: currentTarget.value })}
      />
    </div>
  );
}
