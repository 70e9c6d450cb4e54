// Follows one table. The latest view is the whole state; the events only feed the log.
import type { TableState } from "grandprix-client";
import { useSubject } from "../hooks";
import { api } from "../session";

export type { TableState };

export function useTable({ table, code }: { table: string; code: string }) {
  const { value: state, error } = useSubject<TableState>(async (show, signal) => {
    const states = api.watchTable({ tableId: table, inviteCode: code }, { signal });
    for await (const latest of states) show(latest);
  });
  return { state, error };
}

/** Why the table closed, once it has. */
export function closeReason({ events }: TableState) {
  const last = events.at(-1)?.kind;
  return last?.case === "tableClosed" ? last.value.reason : undefined;
}
