import { plural } from "@rankscope/core";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { AnalysisPage } from "./analysis.js";
import { type Ask, Connection, serverConnection } from "./connection.js";
import type { Overview } from "./explorer/index.js";
import { Findings } from "./findings.js";
import { ProfilePage } from "./linked/profile-page.js";
import { useDrop, Welcome } from "./local/drop.js";
import type { Dropped } from "./local/files.js";
import { openInWorkers } from "./local/open.js";
import type { Opened } from "./local/runs.js";
import { SourceDialog } from "./source.js";
import { Loading } from "./status.js";
import { useTheme } from "./theme.js";
import { lowerLane } from "./timeline/navigate.js";
import { TimelinePage } from "./timeline/page.js";
import { OF_ONE_RUN, useView, type ViewProps } from "./view.js";

interface Source extends Partial<Opened> {
  readonly id: number;
  readonly ask: Ask;
  readonly overview: Overview;
  readonly close?: () => void;
}

const MAX_PROBLEMS = 3;

function Navigation({ overview: { runs, analyses }, view, change }: { overview: Overview } & ViewProps): VNode {
  const run = runs[view.run];
  const tab = (label: string, analysis: string): VNode => (
    <button
      type="button"
      class="tab"
      aria-current={Boolean(view.analysis) === Boolean(analysis) ? "page" : undefined}
      onClick={() => change({ analysis, joint: false }, true)}
    >
      {label}
    </button>
  );
  return (
    <>
      <nav>
        {tab(run.isTrace ? "Timeline" : "Profile", "")}
        {tab("Analyses", analyses[0].name)}
      </nav>
      {runs.length > 1 ? (
        <select
          aria-label="Run"
          value={view.run}
          onChange={(event) => change({ ...OF_ONE_RUN, run: Number(event.currentTarget.value) }, true)}
        >
          {runs.map(({ name }, index) => (
            <option key={name} value={index}>
              {name}
            </option>
          ))}
        </select>
      ) : (
        <h1>{run.name}</h1>
      )}
      <span class="muted">
        {run.selectedRanks && `${run.selectedRanks.length} of `}
        {plural(run.ranks, "rank")}
        {run.locations > run.ranks && `, ${plural(run.locations, "location")}`} · {run.format}{" "}
        {run.isTrace ? "trace" : "profile"}
      </span>
    </>
  );
}

export function App({ token }: { token: string | null }): VNode {
  const { view: asked, change } = useView();
  const [isDark, toggleTheme] = useTheme();
  const [source, setSource] = useState<Source | null>(null);
  const [{ isBusy, problems }, setOpening] = useState({ isBusy: token !== null, problems: [] as readonly string[] });

  /** What is open stays so until something else is. */
  const connect = async (start: () => Promise<Omit<Source, "overview" | "id">>): Promise<void> => {
    setOpening({ isBusy: true, problems: [] });
    try {
      const connection = await start();
      const overview = await connection.ask("overview", {});
      // A shared address still holds for the first run that is dropped on it.
      if (source) {
        const run = source.drops ? source.overview.runs.length : 0;
        change({ ...OF_ONE_RUN, run, before: run > 0 ? view.run : 0, after: run || 1 });
      }
      source?.close?.();
      setSource(overview.runs.length > 0 ? { ...connection, overview, id: performance.now() } : null);
      setOpening({ isBusy: false, problems: connection.problems ?? [] });
    } catch (error) {
      setOpening({ isBusy: false, problems: [(error as Error).message] });
    }
  };
  const open = (files: Promise<Dropped[]>): void => {
    if (!isBusy) void connect(async () => openInWorkers([...(source?.drops ?? []), await files]));
  };
  const close = (): void => {
    source?.close?.();
    setSource(null);
    change({ ...OF_ONE_RUN, run: 0, analysis: "" });
  };
  const isDragging = useDrop(open);
  useEffect(() => {
    if (token !== null) void connect(async () => ({ ask: serverConnection(token) }));
  }, []);

  const index = source?.overview.runs[asked.run] ? asked.run : 0;
  const run = source?.overview.runs[index];
  const view = { ...asked, run: index, open: asked.open === "auto" ? (run?.openRanks.join() ?? "") : asked.open };
  const props = source && { overview: source.overview, view, change };
  document.title = run ? `${run.name}: rankscope` : "rankscope";
  return (
    <div class={isDragging ? "app dragging" : "app"}>
      <header>
        <strong class="brand">rankscope</strong>
        {props && <Navigation {...props} />}
        <span class="spacer muted" aria-busy={isBusy}>
          {source && isBusy && "Opening…"}
        </span>
        {source?.drops && (
          <button type="button" onClick={close}>
            Close all
          </button>
        )}
        <button type="button" onClick={toggleTheme}>
          {isDark ? "Light" : "Dark"}
        </button>
      </header>
      {problems.length > 0 && (
        <div class="warning problems" role="alert">
          <p>
            {problems.slice(0, MAX_PROBLEMS).join("\n")}
            {problems.length > MAX_PROBLEMS &&
              `\n${plural(problems.length - MAX_PROBLEMS, "more file")} could not be opened.`}
          </p>
          <button type="button" onClick={() => setOpening({ isBusy, problems: [] })}>
            Dismiss
          </button>
        </div>
      )}
      {!props && (isBusy ? <Loading what="Opening" /> : <Welcome onOpen={open} />)}
      {props && (
        <Connection.Provider key={`${source.id} ${view.run}`} value={source.ask}>
          {view.analysis ? (
            <AnalysisPage {...props} onOpen={source.drops && open} />
          ) : (
            <div class="columns">
              <Findings {...props} />
              {run?.isTrace ? <TimelinePage {...props} isDark={isDark} /> : <ProfilePage {...props} />}
            </div>
          )}
          {view.source && (
            <SourceDialog
              run={(view.lower && !view.analysis ? lowerLane(view)?.run : undefined) ?? view.run}
              view={view}
              change={change}
            />
          )}
        </Connection.Provider>
      )}
    </div>
  );
}
