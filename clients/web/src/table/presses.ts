// Keeps a press from landing on something that it wasn't meant for. At a table the screen changes
// under the finger, both by the player's own first tap and by what others do.
import { useEffect, useState } from "preact/hooks";

const DOUBLE_PRESS_MS = 500;
const SAME_SPOT_PX = 30;
/** About what it takes to notice that the screen has changed. */
const SETTLE_MS = 600;

let last: { event: MouseEvent; control: Element; guarded: boolean; twice: boolean } | undefined;

/** Drops the second half of a double press, unless the first was on a control with `data-twice`. */
function dropSecondPress(event: MouseEvent) {
  const control = (event.target as Element).closest("button, a");
  if (!control) return;
  const guarded = control.closest(".race, .waiting, .lobby") !== null;
  if (
    last &&
    (guarded || last.guarded) &&
    event.timeStamp - last.event.timeStamp < DOUBLE_PRESS_MS
  ) {
    const moved = Math.hypot(event.x - last.event.x, event.y - last.event.y);
    const byPointer = event.detail > 0 && last.event.detail > 0;
    if (control === last.control ? !last.twice : byPointer && moved < SAME_SPOT_PX) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
  }
  last = { event, control, guarded, twice: control.matches("[data-twice=true]") };
}
addEventListener("click", dropSecondPress, { capture: true });

/** False at first. Buttons that appear unasked stay disabled until it is true. */
export function useSettled(): boolean {
  const [settled, setSettled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(true), SETTLE_MS);
    return () => clearTimeout(timer);
  }, []);
  return settled;
}
