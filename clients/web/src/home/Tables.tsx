// Other people's tables, to join or to watch.
import { Phase, type Player, PlayerKind, type TableSummary } from "grandprix-client";
import { usePolled } from "../hooks";
import { Listing } from "../lobby/Listing";
import { admits, useMyself } from "../lobby/reading";
import { Join, seatOf, TableRow, Visit } from "../lobby/TableRow";
import { api } from "../session";
import { t } from "../text";
import { words } from "../text/lobby";

const SHOWN = 20;
const MOST_SEARCHED = 2000;

function hasSeatFor(table: TableSummary, myself: Player | undefined): boolean {
  const { seats, options } = table;
  const free = seats.some((seat) => !seat.taken && !seat.reservedFor);
  return free && !options?.invitedOnly && admits(options?.admit, myself) && seatOf(table) < 0;
}

/** Waiting tables may be mostly challenges and bots' tables, so this reads on past them. */
async function findOpen(myself: Player | undefined, signal: AbortSignal) {
  const open: TableSummary[] = [];
  const request = { phases: [Phase.WAITING], pageSize: 200, pageToken: "" };
  for (let searched = 0; searched < MOST_SEARCHED; searched += request.pageSize) {
    const { tables, nextPageToken } = await api.tables.listTables(request, { signal });
    open.push(...tables.filter((table) => hasSeatFor(table, myself)));
    request.pageToken = nextPageToken;
    if (!nextPageToken || open.length >= SHOWN) break;
  }
  // Oldest first, so that a new table doesn't push another under the finger.
  return { tables: open.slice(0, SHOWN).reverse(), more: Boolean(request.pageToken) };
}

export function OpenTables() {
  const myself = useMyself();
  const isBot = myself?.kind === PlayerKind.BOT;
  const open = usePolled((signal) => findOpen(myself, signal), [isBot]);
  const rows = open?.tables.map((table) => {
    const people = table.seats.filter((seat) => seat.playerId);
    const allAway = people.length > 0 && people.every((seat) => seat.away);
    return (
      <TableRow key={table.tableId} table={table} note={allAway ? words.value.allAway : ""}>
        <Join table={table} />
      </TableRow>
    );
  });
  const empty = open?.more ? words.value.noneAmong(MOST_SEARCHED) : t.value.noOpenTables;
  return <Listing title={t.value.openTables} empty={empty} rows={rows} />;
}

export function LiveRaces() {
  const request = { phases: [Phase.RACING], pageSize: SHOWN };
  const racing = usePolled((signal) => api.tables.listTables(request, { signal }), []);
  const rows = racing?.tables.map((table) => (
    <TableRow key={table.tableId} table={table}>
      <Visit table={table} />
    </TableRow>
  ));
  return <Listing title={t.value.liveRaces} empty={t.value.noLiveRaces} rows={rows} />;
}
