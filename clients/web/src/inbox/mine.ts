// The player's invitations and open tables. They are followed on every screen, which also shows
// the player as online.

import { timestampMs } from "@bufbuild/protobuf/wkt";
import { computed, effect, signal } from "@preact/signals";
import { Phase, type TableSummary, type View, type WatchMyTablesResponse } from "grandprix-client";
import { useEffect } from "preact/hooks";
import { nextReading, SELDOM_MS, usePolled, useTask } from "../hooks";
import { isSearch, seatOf } from "../lobby/TableRow";
import { dismiss, report } from "../Notices";
import { shownName } from "../names";
import { api, me, reconnecting } from "../session";
import { clubName } from "../settings";
import { limitOf } from "../table/limit";
import { t } from "../text";
import { words } from "../text/inbox";
import { roughly } from "../text/time";
import { type Pressing, pressing } from "./Alarm";
import { forgetNews, news, tellChanges } from "./news";
import { useSearches } from "./searches";

/** A turn with less time than this is worth interrupting the player for. */
const PRESSING_SECONDS = 120;

const mine = signal<WatchMyTablesResponse>();
/** The server's clock minus this device's. */
let clockOffset = 0;
/** Changes every second, for whatever counts down. */
const tick = signal(0);
const finishedViews = signal<View[]>([]);

export const loaded = computed(() => mine.value !== undefined);
export const unreadNotices = computed(() => mine.value?.unreadNotices ?? 0);
export const lastNoticeSeq = computed(() => mine.value?.lastNoticeSeq);
// Oldest first, so that a new one doesn't push another under the finger.
export const invitations = computed(() => [...(mine.value?.invitations ?? [])].reverse());
const tables = computed(() => [...(mine.value?.tables ?? [])].reverse());

export const unfinished = computed(() =>
  tables.value.filter((table) => table.phase !== Phase.FINISHED),
);
export const rematches = computed(() =>
  tables.value.filter((table) => table.phase === Phase.FINISHED && seatOf(table) >= 0),
);

export const searches = computed(() => tables.value.filter(isSearch));

/** How long the seat to answer there has left. */
export function timeLeft(table: TableSummary): Pressing | undefined {
  const limit = limitOf(table);
  if (!limit || reconnecting.value) return undefined; // An outage moves the limit.
  tick.value;
  const seconds = Math.ceil((limit.at - Date.now() - clockOffset) / 1000);
  return { table, kind: limit.kind, seconds };
}

export function isMyTurn(table: TableSummary): boolean {
  return table.decision?.seat === seatOf(table);
}

/** Who has asked for a rematch there, and whether the player has. */
export function rematchWishes({ tableId }: TableSummary) {
  const { seats = [], mySeat } = finishedViews.value.find((view) => view.tableId === tableId) ?? {};
  const asking = seats.filter((seat) => seat.wantsRematch && !seat.botLevel);
  const accepted = asking.some((seat) => seat === seats[mySeat ?? -1]);
  return { accepted, askedBy: accepted ? undefined : asking[0] && shownName(asking[0]) };
}

const turns = computed(() => unfinished.value.filter(isMyTurn));
const asked = computed(() => rematches.value.filter((table) => rematchWishes(table).askedBy));
/** The tables at which something waits for the player's answer. */
export const awaiting = computed(() => [...turns.value, ...invitations.value, ...asked.value]);

effect(() => {
  const soon = turns.value
    .flatMap((table) => timeLeft(table) ?? [])
    .filter(({ seconds }) => seconds <= PRESSING_SECONDS);
  if (soon.length || pressing.peek().length)
    pressing.value = soon.sort((a, b) => a.seconds - b.seconds);
});
setInterval(() => tick.value++, 1000);

const headline = computed(() => {
  const [soonest] = pressing.value;
  if (soonest) return `${t.value.yourTurn} (${roughly(Math.max(0, soonest.seconds))})`;
  const count = turns.value.length;
  if (count) return count > 1 ? `${t.value.yourTurn} (${count})` : t.value.yourTurn;
  if (news.value.some(({ ended }) => !ended)) return words.value.lightsOut;
  if (invitations.value.length) return t.value.invited;
  return asked.value.length ? t.value.rematch : "";
});

/** Keeps all of the above up to date, and the tab's title with it. It draws nothing. */
export function MyTablesWatch() {
  useTask(async (signal) => {
    mine.value = undefined;
    forgetNews();
    const token = me.value?.token;
    if (!token) return;
    // The subscription moves to the next player, or to none, a moment before this task is stopped.
    const replaced = () => me.value?.token !== token;
    let failure: unknown;
    while (!signal.aborted && !replaced()) {
      try {
        for await (const latest of api.watchMyTables({ signal })) {
          if (replaced()) return;
          if (failure) dismiss(failure);
          failure = undefined;
          if (latest.serverTime) clockOffset = timestampMs(latest.serverTime) - Date.now();
          tellChanges(mine.value?.tables, latest.tables, signal);
          mine.value = latest;
        }
      } catch (error) {
        if (signal.aborted || replaced()) return;
        mine.value = undefined;
        if (!failure) report(error);
        failure ??= error;
      }
      await nextReading(SELDOM_MS, signal); // A suspension, for one, may be lifted.
    }
  }, []);

  useSearches(searches.value);

  // Only a view says who wants a rematch, and watching for it would show the player as still there.
  const ids = rematches.value
    .filter(({ seats }) => seats.filter((seat) => seat.playerId).length > 1)
    .map((table) => table.tableId);
  usePolled(
    async (signal) => {
      const read = ids.map((tableId) => api.tables.getTable({ tableId }, { signal }));
      finishedViews.value = (await Promise.all(read)).flatMap(({ view }) => view ?? []);
    },
    [ids.join()],
  );

  useEffect(() => {
    document.title = headline.value ? `${headline.value} · ${clubName}` : clubName;
  }, [headline.value]);
  return null;
}
