// A table's updates, folded into its state.
import { create } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { lost, RENEW, reasonOf } from "./errors.js";
import { ErrorReason, type Event, type Update, type View, WatchSchema } from "./gen/index.js";
import type { Line } from "./line.js";
import { Deferred } from "./waiting.js";

export interface TableState {
  /** All that a screen needs, with the viewer's legal moves. */
  view: View;
  /** The whole log, from seq 1 to `view.seq`. */
  events: Event[];
  /** The server's clock minus this device's, in milliseconds. */
  clockOffset: number;
}

/** The log so far, which is also the cursor that the next attempt resumes from. */
export class TableLog {
  private events: Event[] = [];

  constructor(
    private readonly tableId: string,
    readonly inviteCode: string,
  ) {}

  /** One attempt. It resolves when the table has closed. */
  async follow(line: Line, tell: (state: TableState) => void, signal: AbortSignal) {
    const { tableId, inviteCode } = this;
    const afterSeq = this.events.length;
    const watch = create(WatchSchema, { tableId, inviteCode, afterSeq, presence: true });
    const closed = new Deferred();
    const onUpdate = (update: Update) => {
      const state = this.fold(update);
      if (state) tell(state);
      if (state?.view.closed) closed.resolve();
    };
    try {
      const ended = line.watchTable(watch, onUpdate, signal);
      await Promise.race([
        closed.promise,
        ended.then(() => Promise.reject(lost("it ended early"))),
      ]);
    } catch (error) {
      if (reasonOf(error) !== ErrorReason.SEQ_OUT_OF_RANGE) throw error;
      this.forget(); // The server was restored from a backup, and its log is shorter than ours.
      throw RENEW;
    }
  }

  /** Each viewer has a log of their own, with their own cards in it. */
  forget() {
    this.events = [];
  }

  private fold({ view, events, seq, serverTime }: Update): TableState | undefined {
    // An update meant for an earlier watch of this table may overlap the log, or lie beyond it.
    const before = seq - events.length;
    if (!view || before > this.events.length) return undefined;
    this.events = this.events.slice(0, before).concat(events);
    const clockOffset = serverTime ? timestampMs(serverTime) - Date.now() : 0;
    return { view, events: this.events, clockOffset };
  }
}
