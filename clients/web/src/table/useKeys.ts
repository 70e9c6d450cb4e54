// The keyboard's shortcuts for the hand. Tab and Enter work without them, as on any page.
import { useLayoutEffect } from "preact/hooks";

interface Shortcuts {
  choose: (index: number) => void;
  step: (by: number) => void;
  discard: () => void;
  cancel: () => void;
}

export function useKeys({ choose, step, discard, cancel }: Shortcuts) {
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      // By position, since a French keyboard's digits need Shift.
      const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
      if (digit) choose(Number(digit) - 1);
      else if (event.key === "ArrowRight") step(1);
      else if (event.key === "ArrowLeft") step(-1);
      else if (event.key.toLowerCase() === "d") discard();
      else if (event.key === "Escape") cancel();
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
