// Chooses the line: one socket while anything is followed, and HTTP whenever it can't be had.
import { RENEW } from "./errors.js";
import { Http } from "./http.js";
import type { Line } from "./line.js";
import { Socket } from "./socket.js";
import { backoffMs, Deferred, sleep } from "./waiting.js";

/** After this long without a socket, HTTP takes over while the socket goes on trying. */
const OPENING_MS = 3_000;
/** A socket that dies younger than this counts as one that didn't open. */
const SETTLED_MS = 1_000;
/** The socket outlasts its last user by this much, for a page that goes from table to table. */
const LINGER_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

export class Lines {
  http: Http;
  /** The line to use now, or the wait for a socket that is about to open. */
  private best: Line | Deferred;
  private socket?: Socket;
  private users = 0;
  private lingering?: ReturnType<typeof setTimeout>;
  private keeping?: AbortController;
  private pausing?: AbortController;

  /** `renew` must move the work under way to the best line. */
  constructor(
    private readonly url: string,
    private readonly renew: () => void,
  ) {
    this.http = this.best = new Http(url, "");
  }

  /** A connection belongs to the token that opened it. */
  setToken(token: string) {
    this.http = new Http(this.url, token);
    this.close();
    if (this.users) this.keepSocket();
    this.renew();
  }

  async pick(signal: AbortSignal): Promise<Line> {
    while (this.best instanceof Deferred) await this.best.promise;
    signal.throwIfAborted();
    return this.best;
  }

  /** Keeps a socket for as long as the task runs. */
  async holding(task: () => Promise<void>) {
    this.users++;
    clearTimeout(this.lingering);
    if (!this.keeping) this.keepSocket();
    try {
      await task();
    } finally {
      if (--this.users === 0) this.lingering = setTimeout(() => this.close(), LINGER_MS);
    }
  }

  /** The server is back, so the socket is worth trying now. */
  hurry() {
    this.pausing?.abort();
  }

  close() {
    this.keeping?.abort();
    this.keeping = undefined;
    this.hurry();
    this.socket?.close(RENEW);
    this.use(this.http);
  }

  private use(next: Line | Deferred) {
    if (this.best instanceof Deferred) this.best.resolve();
    this.best = next;
  }

  private async keepSocket() {
    this.keeping = new AbortController();
    const stop = this.keeping.signal;
    this.use(new Deferred());
    for (let failures = 0; !stop.aborted; ) {
      const served = await this.runSocket(stop);
      if (stop.aborted) return;
      failures = served ? 0 : failures + 1;
      // After a failure nobody waits for the next try: sockets may be blocked for good.
      this.use(served ? new Deferred() : this.http);
      this.pausing = new AbortController();
      await sleep(backoffMs(failures, LONGEST_PAUSE_MS), this.pausing.signal);
      if (!this.users && !stop.aborted) this.close();
    }
  }

  /** Resolves when the socket has closed, with whether it was of any use. */
  private async runSocket(stop: AbortSignal): Promise<boolean> {
    const socket = new Socket(this.url, this.http.token, this.http);
    this.socket = socket;
    const late = setTimeout(() => this.use(this.http), OPENING_MS);
    const opened = await socket.opened.promise;
    clearTimeout(late);
    if (!opened || stop.aborted) return false;
    this.use(socket);
    this.renew();
    const since = performance.now();
    return (await socket.closed.promise) === RENEW || performance.now() - since > SETTLED_MS;
  }
}
