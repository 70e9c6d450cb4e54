// Follows one table. The latest view is the whole state; the events only feed the log.
import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { Event, View } from "grandprix-client";
import { ErrorReason } from "grandprix-client";
import { useState } from "preact/hooks";
import { reasonOf } from "../connection";
import { useTask } from "../hooks";
import type { Route } from "../route";
import { api, me } from "../session";

export interface TableState {
  view: View;
  events: Event[];
  /** The server's clock minus ours, in milliseconds. */
  clockOffset: number;
}

export function useTable({ table, code }: Route) {
  const [state, setState] = useState<TableState>();
  const [error, setError] = useState<unknown>();

  async function follow(stop: AbortSignal) {
    const found = table
      ? undefined
      : await api.tables.getTable({ inviteCode: code }, { signal: stop });
    let events: Event[] = [];
    for await (const update of api.watchTable(found?.view?.tableId ?? table, code, stop)) {
      if (!update.view) continue; // A heartbeat.
      // After a restored backup the log starts again, and replaces what we had.
      events = update.events[0]?.seq === 1 ? update.events : [...events, ...update.events];
      const clockOffset = update.serverTime ? timestampMs(update.serverTime) - Date.now() : 0;
      setState({ view: update.view, events, clockOffset });
    }
  }

  // A stream belongs to the token that opened it, so a spectator who registers needs a new one.
  useTask(
    (stop) =>
      follow(stop).catch((failure) => {
        if (stop.aborted || reasonOf(failure) === ErrorReason.TOKEN_INVALID) throw failure;
        setError(failure);
      }),
    [me.value?.token],
  );
  return { state, error };
}

/** Why the table closed, once it has. */
export function closeReason({ events }: TableState) {
  const last = events.at(-1)?.kind;
  return last?.case === "tableClosed" ? last.value.reason : undefined;
}
