// Follows one table. The latest view is the whole state; the events only feed the log.
import { ErrorReason, reasonOf, type TableState } from "grandprix-client";
import { useState } from "preact/hooks";
import { useTask } from "../hooks";
import { api } from "../session";

export type { TableState };

export function useTable({ table, code }: { table: string; code: string }) {
  const [state, setState] = useState<TableState>();
  const [error, setError] = useState<unknown>();

  useTask(async (signal) => {
    setError(undefined);
    try {
      const states = api.watchTable({ tableId: table, inviteCode: code }, { signal });
      for await (const latest of states) setState(latest);
    } catch (failure) {
      if (signal.aborted || reasonOf(failure) === ErrorReason.TOKEN_INVALID) throw failure;
      setError(failure);
    }
  }, []);
  return { state, error };
}

/** Why the table closed, once it has. */
export function closeReason({ events }: TableState) {
  const last = events.at(-1)?.kind;
  return last?.case === "tableClosed" ? last.value.reason : undefined;
}
