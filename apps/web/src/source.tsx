import { ListingView } from "@rankscope/report/display";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useReply } from "./connection.js";
import { Empty, Failure } from "./status.js";
import type { ChangeView, ViewProps } from "./view.js";

interface LinkProps {
  readonly source?: string;
  readonly region?: string;
  readonly change: ChangeView;
}

/** Opens the source at a place. It is nothing if the place is not known. */
export function SourceLink({ source, region = "", change }: LinkProps): VNode | null {
  // Without a line it is a library or an interface, such as CUDA.
  if (!source || !/:\d+$/.test(source)) return null;
  return (
    <button type="button" class="link source" title="Show the source" onClick={() => change({ source, region }, true)}>
      {source}
    </button>
  );
}

export function SourceDialog({ run, view: { source, region }, change }: { run: number } & ViewProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const { value, error } = useReply("source", { run, source, region });
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useLayoutEffect(() => dialog.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "center" }), [value]);
  return (
    <dialog ref={dialog} class="card" aria-label="Source" onClose={() => change({ source: "", region: "" })}>
      <form method="dialog">
        <strong>{value?.path ?? source}</strong>
        <button type="submit">Close</button>
      </form>
      <div class="scroll">
        {value ? <ListingView listing={value} /> : error ? <Failure message={error} /> : <Empty text="Reading…" />}
      </div>
      {value && (
        <p class="note">
          Times are summed over the run's threads. A function's time stands at its first known line, unless the run has
          samples by line.
        </p>
      )}
    </dialog>
  );
}
