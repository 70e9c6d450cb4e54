// The tables to resume, join or watch.

import type { WatchMyTablesResponse } from "grandprix-client";
import { Phase, type TableSummary } from "grandprix-client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useCall, usePolled, useTask } from "../hooks";
import { enter, linkTo } from "../route";
import { asPlayer } from "../SignIn";
import { api } from "../session";
import { driverName, t } from "../text";
import { Listing } from "./Listing";

/** Home's one stream, which also shows the player as online. */
export function MyTables() {
  const [mine, setMine] = useState<WatchMyTablesResponse>();
  const { busy, run } = useCall();
  useTask(async (stop) => {
    for await (const latest of api.watchMyTables({ signal: stop })) setMine(latest);
  }, []);

  const invitations = (mine?.invitations ?? []).map((table) => (
    <Row key={table.tableId} table={table} note={t.value.invited}>
      <Join table={table} />
      <button
        type="button"
        disabled={busy}
        onClick={() => run(() => api.tables.leaveTable({ tableId: table.tableId }))}
      >
        {t.value.decline}
      </button>
    </Row>
  ));
  const unfinished = (mine?.tables ?? []).filter((table) => table.phase !== Phase.FINISHED);
  const rows = [...invitations, ...unfinished.map((table) => linkRow(table, t.value.resume))];
  return rows.length ? <Listing title={t.value.yourTables} empty="" rows={rows} /> : null;
}

export function PublicTables() {
  const waiting = useTables(Phase.WAITING)?.filter((table) =>
    table.seats.some((seat) => !seat.taken && !seat.reservedFor),
  );
  const racing = useTables(Phase.RACING);
  return (
    <>
      <Listing
        title={t.value.openTables}
        empty={t.value.noOpenTables}
        rows={waiting?.map((table) => (
          <Row key={table.tableId} table={table}>
            <Join table={table} />
          </Row>
        ))}
      />
      <Listing
        title={t.value.liveRaces}
        empty={t.value.noLiveRaces}
        rows={racing?.map((table) => linkRow(table, t.value.watch))}
      />
    </>
  );
}

function useTables(phase: Phase) {
  return usePolled((signal) => api.tables.listTables({ phases: [phase] }, { signal }), [])?.tables;
}

function linkRow(table: TableSummary, words: string) {
  return (
    <Row key={table.tableId} table={table}>
      <a class="button" href={linkTo({ table: table.tableId })}>
        {words}
      </a>
    </Row>
  );
}

function Join({ table }: { table: TableSummary }) {
  const { busy, run } = useCall();
  const join = () => api.tables.joinTable({ tableId: table.tableId }).then(enter);
  return (
    <button type="button" disabled={busy} onClick={() => run(() => asPlayer(join))}>
      {t.value.join}
    </button>
  );
}

function Row(props: { table: TableSummary; note?: string; children: ComponentChildren }) {
  const { seats, options, rated } = props.table;
  const names = seats.flatMap((seat, index) => (seat.taken ? [driverName(seats, index)] : []));
  const facts = [
    props.note,
    `${options?.distanceKm} km`,
    `${names.length}/${seats.length}`,
    options?.moveTimer && `${options.moveTimer.seconds} s`,
    rated && t.value.rated,
  ];
  return (
    <li>
      <div>
        <strong>{names.join(", ") || t.value.freeSeat}</strong>
        <small>{facts.filter(Boolean).join(" · ")}</small>
      </div>
      {props.children}
    </li>
  );
}
