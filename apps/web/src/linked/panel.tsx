import type { ComponentChildren, VNode } from "preact";

interface Props {
  readonly label: string;
  /** By default the label. */
  readonly head?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Panel({ label, head, children }: Props): VNode {
  return (
    <section class="card panel" aria-label={label}>
      <div class="panel-head">{head ?? <h3>{label}</h3>}</div>
      <div class="panel-body">{children}</div>
    </section>
  );
}
