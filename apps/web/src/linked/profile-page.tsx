import { FigureView } from "@rankscope/report/display";
import type { VNode } from "preact";
import { useReply } from "../connection.js";
import { Failure, Loading } from "../status.js";
import { Toggle } from "../timeline/toolbar.js";
import type { ViewProps } from "../view.js";
import { Panel } from "./panel.js";
import { CallTree, Functions } from "./profile.js";

/** Takes the timeline's place for a run that holds only totals. */
export function ProfilePage({ view, change }: ViewProps): VNode {
  const { last, error } = useReply("profile", { run: view.run, grouped: view.grouped });
  if (!last) return <main class="card">{error ? <Failure message={error} /> : <Loading what="Adding up" />}</main>;
  const { profile, flame } = last.value;
  return (
    <main class="profile">
      <div class="card flame">
        {flame && <FigureView figure={flame} />}
        <p class="note">
          This run holds only totals, so it has no timeline. <code>rankscope record</code> makes a trace that has one.
        </p>
      </div>
      <div class="linked">
        <Panel
          label="Functions"
          head={
            <>
              <h3>Functions</h3>
              <Toggle name="grouped" label="Group MPI" view={view} change={change} />
            </>
          }
        >
          <Functions profile={profile} change={change} />
        </Panel>
        <Panel label="Call tree">
          <CallTree profile={profile} change={change} />
        </Panel>
      </div>
    </main>
  );
}
