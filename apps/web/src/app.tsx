import { plural } from "@rankscope/core";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { AnalysisPage } from "./analysis.js";
import { type Ask, Connection, serverConnection } from "./connection.js";
import type { Overview } from "./explorer/index.js";
import { Findings } from "./findings.js";
import { ProfilePage } from "./linked/profile-page.js";
import { useDrop, Welcome } from "./local/drop.js";
import { openInWorker } from "./local/open.js";
import type { Dropped } from "./local/protocol.js";
import { Loading } from "./status.js";
import { useTheme } from "./theme.js";
import { TimelinePage } from "./timeline/page.js";
import { OF_ONE_RUN, useView, type ViewProps } from "./view.js";

interface Source {
  readonly ask: Ask;
  readonly overview: Overview;
  readonly close?: () => void;
}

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
  const [opening, setOpening] = useState<{ isBusy?: boolean; error?: string }>({ isBusy: token !== null });
  const [opened, setOpened] = useState(0);

  const connect = async (start: () => Promise<Omit<Source, "overview">>): Promise<void> => {
    source?.close?.();
    setSource(null);
    setOpening({ isBusy: true });
    try {
      const connection = await start();
      const overview = await connection.ask("overview", {});
      setSource(overview.runs.length > 0 ? { ...connection, overview } : null);
      setOpened(opened + 1);
      setOpening({});
    } catch (error) {
      setOpening({ error: (error as Error).message });
    }
  };
  const open = (files: Promise<Dropped[]>): void => {
    // A shared address still holds for the first run that is dropped on it.
    if (source) change({ ...OF_ONE_RUN, run: 0, analysis: "" });
    void connect(async () => openInWorker(await files));
  };
  const isDragging = useDrop(open);
  useEffect(() => {
    if (token !== null) void connect(async () => ({ ask: serverConnection(token) }));
  }, []);

  const view = source?.overview.runs[asked.run] ? asked : { ...asked, run: 0 };
  const props = source && { overview: source.overview, view, change };
  const run = source?.overview.runs[view.run];
  document.title = run ? `${run.name}: rankscope` : "rankscope";
  return (
    <div class={isDragging ? "app dragging" : "app"}>
      <header>
        <strong class="brand">rankscope</strong>
        {props && <Navigation {...props} />}
        <button type="button" class="theme" onClick={toggleTheme}>
          {isDark ? "Light" : "Dark"}
        </button>
      </header>
      {!props && (opening.isBusy ? <Loading what="Opening" /> : <Welcome error={opening.error} onOpen={open} />)}
      {props && (
        <Connection.Provider key={`${opened} ${view.run}`} value={source.ask}>
          {view.analysis ? (
            <AnalysisPage {...props} />
          ) : (
            <div class="columns">
              <Findings {...props} />
              {run?.isTrace ? <TimelinePage {...props} isDark={isDark} /> : <ProfilePage {...props} />}
            </div>
          )}
        </Connection.Provider>
      )}
    </div>
  );
}
