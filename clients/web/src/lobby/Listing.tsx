// A panel that lists things, or says that there are none.
import type { ComponentChildren, VNode } from "preact";

interface Props {
  title: string;
  empty?: string;
  /** Undefined until the server has answered. */
  rows: VNode[] | undefined;
  /** Above the rows. */
  children?: ComponentChildren;
  footer?: ComponentChildren;
}

export function Listing({ title, empty, rows, children, footer }: Props) {
  return (
    <section class="panel listing" aria-label={title}>
      <h2>{title}</h2>
      {children}
      {rows?.length ? <ol>{rows}</ol> : <p class="muted">{rows ? empty : "…"}</p>}
      {footer}
    </section>
  );
}

/** Short facts on one line, without those that don't apply. */
export function facts(...all: (string | false | undefined)[]): string {
  return all.filter(Boolean).join(" · ");
}
