// Calls and streams, tied to the life of a component.
import { useEffect, useState } from "preact/hooks";
import { dismiss, report } from "./Notices";

/** Runs a task while the component is shown, and afresh when `inputs` change. */
export function useTask(task: (stop: AbortSignal) => Promise<void>, inputs: unknown[]) {
  useEffect(() => {
    const unmounted = new AbortController();
    task(unmounted.signal).catch((error) => unmounted.signal.aborted || report(error));
    return () => unmounted.abort();
  }, inputs);
}

/** A listing, read again every few seconds: it must not take the tab's one stream. */
export function usePolled<T>(read: (signal: AbortSignal) => Promise<T>, inputs: unknown[]) {
  const [value, setValue] = useState<T>();
  useTask(async (stop) => {
    while (!stop.aborted) {
      if (!document.hidden) setValue(await read(stop));
      await new Promise((resolve) => setTimeout(resolve, 5000));
    }
  }, inputs);
  return value;
}

/** For buttons: `run` makes a call and reports its refusal, and `busy` holds meanwhile. */
export function useCall() {
  const [busy, setBusy] = useState(false);
  async function run(call: () => Promise<unknown>) {
    dismiss();
    setBusy(true);
    await call().catch(report);
    setBusy(false);
  }
  return { busy, run };
}

/** A ref that takes the keyboard's focus when its element appears. */
export function focusOnShow(element: HTMLElement | null) {
  element?.focus({ preventScroll: true });
}
