// A panel that lists things, or says that there are none.
import type { ComponentChildren, VNode } from "preact";

interface Props {
  title: string;
  empty: string;
  /** Undefined until the server has answered. */
  rows: VNode[] | undefined;
  children?: ComponentChildren;
}

export function Listing({ title, empty, rows, children }: Props) {
  return (
    <section class="panel listing" aria-label={title}>
      <h2>{title}</h2>
      {children}
      {rows?.length ? <ol>{rows}</ol> : <p class="muted">{rows ? empty : "…"}</p>}
    </section>
  );
}
