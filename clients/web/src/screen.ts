// The life of a screen. What was asked for on one must not happen on the next.
import { signal } from "@preact/signals";
import { route } from "./route";

let calls = new AbortController();

/** How many presses are waiting for the server's answer. */
export const waitingPresses = signal(0);

/** Aborts when the player leaves this screen, or calls off what they asked for. */
export function screenSignal(): AbortSignal {
  return calls.signal;
}

export function cancelCalls() {
  const abandoned = calls;
  calls = new AbortController();
  abandoned.abort();
}

export function onLeaving(tidy: () => void) {
  let shown = route.peek();
  route.subscribe((next) => {
    if (next !== shown) tidy();
    shown = next;
  });
}

onLeaving(cancelCalls);
