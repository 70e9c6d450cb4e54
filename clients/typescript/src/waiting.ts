// Waits that end as soon as their caller gives up.

/** Settles as the promise does, or rejects with the signal's reason. */
export function until<T>(stop: AbortSignal, promise: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(stop.reason);
    if (stop.aborted) abort();
    stop.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => stop.removeEventListener("abort", abort));
  });
}

/** Resolves after that long, or sooner if aborted. */
export function sleep(ms: number, stop: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      stop.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, stop.aborted ? 0 : ms);
    stop.addEventListener("abort", wake);
  });
}

/** The jitter keeps a restarted server from getting all its clients back in one instant. */
export function backoffMs(failures: number, longestMs: number): number {
  return Math.min(longestMs, 250 * 2 ** failures) * (0.5 + Math.random() / 2);
}

/** Promise.withResolvers, which Node.js 20 lacks. */
export class Deferred<T = void> {
  resolve!: (value: T) => void;
  reject!: (error: unknown) => void;
  readonly promise = new Promise<T>((resolve, reject) => {
    Object.assign(this, { resolve, reject });
  });
}
