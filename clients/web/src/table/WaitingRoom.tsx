// A table before the start: who is there, and how to fill the other seats.

import { type Event, type Player, PlayerKind, type View } from "grandprix-client";
import { useRef, useState } from "preact/hooks";
import { CarPicture } from "../art/Car";
import { Circuit } from "../art/Circuit";
import { useCall, usePolled } from "../hooks";
import { RulesButton } from "../Rules";
import { goHome, linkTo } from "../route";
import { asPlayer } from "../SignIn";
import { api, me } from "../session";
import { driverName, label, t } from "../text";
import { words } from "../text/table";
import { roughly } from "./Countdown";
import type { TableState } from "./useTable";

export function WaitingRoom({ view, events, code }: TableState & { code: string }) {
  const { tableId, seats, mySeat, options } = view;
  const { busy, run } = useCall();
  const invitees = useInvitees(view);
  const myId = me.value?.playerId;
  const creator = view.creatorId === myId;
  const invited = seats.some((seat) => seat.reservedFor === myId);
  const open = seats.some((seat) => !seat.taken && !seat.reservedFor);
  const forBots = options?.admit === PlayerKind.BOT;
  const admitted = invited || (open && !forBots && !options?.invitedOnly);
  const news = [
    t.value.waitingFor(seats.filter((seat) => !seat.taken).length),
    ...invitees
      .filter((player) => !player.online && player.playerId !== myId)
      .map((player) => words.value.inviteeOffline(player.name)),
    open && someoneDeclined(events) && words.value.inviteeDeclined,
    mySeat === undefined && !admitted && (forBots ? words.value.forBots : words.value.noSeat),
  ];

  const button = (text: string, call: () => Promise<unknown>, style = "") => (
    <button key={text} type="button" class={style} disabled={busy} onClick={() => run(call)}>
      {text}
    </button>
  );
  const join = () => asPlayer(() => api.tables.joinTable({ tableId, inviteCode: code }));
  const leave = () => api.tables.leaveTable({ tableId }).then(goHome);
  const cancel = () => api.tables.cancelTable({ tableId }).then(goHome);

  return (
    <main class="waiting">
      <Circuit seats={seats} distanceKm={options?.distanceKm ?? 0} mySeat={mySeat} />
      <section class="panel stack">
        <div>
          <h1>{t.value.grid}</h1>
          <p class="muted">{facts(view)}</p>
        </div>
        {mySeat === undefined && admitted && button(t.value.takeSeat, join, "primary big")}
        <Grid view={view} invitees={invitees} />
        <p role="status">{news.filter(Boolean).join(" ")}</p>
        {view.inviteCode && <Invite code={view.inviteCode} />}
        {creator && open && (
          <fieldset>
            <legend>{t.value.addBot}</legend>
            <div class="buttons">
              {Object.entries(t.value.levels).map(([level, text]) =>
                button(text, () => api.tables.addBot({ tableId, level: Number(level) })),
              )}
            </div>
          </fieldset>
        )}
        <div class="buttons">
          <RulesButton />
          {creator && button(t.value.cancelTable, cancel, "quiet")}
          {!creator && mySeat !== undefined && button(t.value.leave, leave, "quiet")}
          {invited && button(t.value.decline, leave, "quiet")}
        </div>
      </section>
    </main>
  );
}

function facts({ options, rated }: View): string {
  const all = [
    `${options?.distanceKm} km`,
    options?.moveTimer && words.value.perTurn(roughly(Number(options.moveTimer.seconds))),
    words.value.counterRule(label(t.value.counterAttacks, options?.counterAttack ?? 0)),
    rated && t.value.rated,
  ];
  return all.filter(Boolean).join(" · ");
}

/** Those for whom a seat is kept. A view has only their ids, and not whether they are online. */
function useInvitees({ seats }: View): Player[] {
  const ids = seats.map((seat) => seat.reservedFor).filter(Boolean);
  const read = (signal: AbortSignal) =>
    Promise.all(ids.map((playerId) => api.players.getPlayer({ playerId }, { signal })));
  const found = usePolled(read, [ids.join()]) ?? [];
  return found.flatMap(({ player }) => (player && ids.includes(player.playerId) ? [player] : []));
}

/** A refusal shows in the log as a seat that was left without having been taken. */
function someoneDeclined(events: Event[]): boolean {
  const taken = new Set<number>();
  return events.some(({ kind }) => {
    if (kind.case === "seatTaken") taken.add(kind.value.seat);
    return kind.case === "seatLeft" && !taken.has(kind.value.seat);
  });
}

function Grid({ view: { seats, mySeat }, invitees }: { view: View; invitees: Player[] }) {
  return (
    <ol class="grid">
      {seats.map((seat, index) => {
        const invitee = invitees.find((player) => player.playerId === seat.reservedFor);
        const vacancy = seat.reservedFor ? t.value.reservedSeat : t.value.freeSeat;
        return (
          <li key={index} class={`seat-${index} ${seat.taken ? "" : "free"}`}>
            <CarPicture />
            {seat.taken && <strong>{driverName(seats, index)}</strong>}
            {!seat.taken && <span>{invitee ? words.value.keptFor(invitee.name) : vacancy}</span>}
            {index === mySeat && <span class="tag">{t.value.you}</span>}
            {index !== mySeat && seat.away && <span class="tag away">{words.value.away}</span>}
          </li>
        );
      })}
    </ol>
  );
}

function Invite({ code }: { code: string }) {
  const link = new URL(linkTo({ code }), location.href).href;
  const field = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState(false);

  function copy() {
    // Where the browser withholds the clipboard, the link is at least selected.
    field.current?.select();
    navigator.clipboard?.writeText(link).then(
      () => setCopied(true),
      () => setCopied(false),
    );
  }

  return (
    <>
      <div class="field-row">
        <label>
          {t.value.inviteLink}
          <input ref={field} readOnly value={link} />
        </label>
        <button type="button" class="primary" onClick={copy}>
          {copied ? t.value.copied : t.value.copy}
        </button>
      </div>
      <p class="muted">
        {t.value.inviteCode} <code>{code}</code>
      </p>
    </>
  );
}
