// A screen with one thing to say, and a way out.
import type { ComponentChildren } from "preact";
import { linkTo } from "../route";
import { t } from "../text";

export function Message({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <main class="message">
      <h1 aria-live="polite">{text}</h1>
      {children}
      <a class="button" href={linkTo({})}>
        {t.value.home}
      </a>
    </main>
  );
}
