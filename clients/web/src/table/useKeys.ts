// A screen's keyboard shortcuts. Tab and Enter work without them, as on any page.
import { useLayoutEffect } from "preact/hooks";

/** `keys` goes by `KeyboardEvent.key`, in lower case. */
export function useKeys(keys: Record<string, () => void>, onDigit?: (digit: number) => void) {
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof HTMLInputElement || document.querySelector("dialog[open]"))
        return;
      // A held Enter would go on to press whatever takes the focus next.
      if (event.key === "Enter" && event.repeat) return event.preventDefault();
      // By position, since a French keyboard's digits need Shift.
      const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
      const act = digit && onDigit ? () => onDigit(Number(digit)) : keys[event.key.toLowerCase()];
      if (!act) return;
      event.preventDefault();
      act();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
