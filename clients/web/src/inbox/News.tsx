// Tells the player what happens to their tables while they look elsewhere, and takes them to a
// tournament's table when its round begins.
import { signal } from "@preact/signals";
import { CloseReason, Phase, type TableSummary } from "grandprix-client";
import { drivers, seatOf } from "../lobby/TableRow";
import { linkTo, tableShown } from "../route";
import { onLeaving } from "../screen";
import { api, me } from "../session";
import { closeReason } from "../table/useTable";
import { label, t } from "../text";
import { words } from "../text/inbox";

/** A table that has started, or `closed` before it could. */
interface Item {
  table: TableSummary;
  closed?: CloseReason;
}

/** A player who started the race themselves is on the way there, and needs no telling. */
const ARRIVAL_MS = 800;

export const news = signal<Item[]>([]);
/** The player's races under way that they haven't looked at yet. */
const unseen = new Set<string>();

export function forgetNews() {
  news.value = [];
  unseen.clear();
}

function drop(tableId: string) {
  unseen.delete(tableId);
  news.value = news.value.filter(({ table }) => table.tableId !== tableId);
}

onLeaving(() => {
  drop(tableShown());
  news.value = news.value.filter(({ closed }) => !closed);
});

function racingAt(tables: TableSummary[]): TableSummary[] {
  return tables.filter((table) => table.phase === Phase.RACING && seatOf(table) >= 0);
}

function missingFrom(tables: TableSummary[]) {
  const ids = new Set(tables.map((table) => table.tableId));
  return (table: TableSummary) => !ids.has(table.tableId);
}

export function tellChanges(
  before: TableSummary[] | undefined,
  now: TableSummary[],
  stop: AbortSignal,
) {
  if (!before) return;
  const [raced, racing] = [racingAt(before), racingAt(now)];
  const elsewhere = (table: TableSummary) => table.tableId !== tableShown();
  for (const table of raced.filter(missingFrom(racing))) drop(table.tableId);

  let free = racing.every(elsewhere) && !document.querySelector("dialog[open]");
  for (const table of racing.filter(missingFrom(raced)).filter(elsewhere)) {
    if (table.tournamentId && free) {
      location.hash = linkTo({ table: table.tableId });
      free = false;
    } else {
      tellStart(table);
    }
  }
  for (const table of before.filter(missingFrom(now)).filter(elsewhere)) {
    // A private table that the player has left is no longer theirs to read.
    if (table.phase === Phase.WAITING) tellClosing(table, stop).catch(() => {});
  }
}

function tellStart(table: TableSummary) {
  unseen.add(table.tableId);
  setTimeout(() => {
    if (!unseen.has(table.tableId) || table.tableId === tableShown()) return;
    news.value = [...news.value, { table }];
  }, ARRIVAL_MS);
}

async function tellClosing(table: TableSummary, signal: AbortSignal) {
  for await (const state of api.watchTable({ tableId: table.tableId }, { signal })) {
    const closed = closeReason(state);
    const ownDoing = closed === CloseReason.CANCELLED && table.creatorId === me.value?.playerId;
    const stayed = state.view.mySeat !== undefined;
    if (closed && stayed && !ownDoing) news.value = [...news.value, { table, closed }];
    return;
  }
}

/** One item at a time, a race under way first. */
export function News() {
  const item = news.value.find(({ closed }) => !closed) ?? news.value[0];
  const w = words.value;
  return (
    <aside class="bulletin" aria-live="assertive" aria-label={w.news}>
      {item && (
        <p class="notice" key={item.table.tableId}>
          <span>
            {item.closed
              ? label(t.value.closeReasons, item.closed)
              : w.started(drivers(item.table, seatOf(item.table)))}
          </span>
          {!item.closed && (
            <a class="button primary" href={linkTo({ table: item.table.tableId })}>
              {w.go}
            </a>
          )}
          <button type="button" onClick={() => drop(item.table.tableId)}>
            {t.value.close}
          </button>
        </p>
      )}
    </aside>
  );
}
