// A table before the start: who is there, and how to fill the other seats.

import type { View } from "grandprix-client";
import { useRef, useState } from "preact/hooks";
import { CarPicture } from "../art/Car";
import { Circuit } from "../art/Circuit";
import { useCall } from "../hooks";
import { goHome, linkTo } from "../route";
import { asPlayer } from "../SignIn";
import { api, me } from "../session";
import { driverName, t } from "../text";

export function WaitingRoom({ view, code }: { view: View; code: string }) {
  const { tableId, seats, mySeat, options } = view;
  const { busy, run } = useCall();
  const creator = view.creatorId === me.value?.playerId;
  const open = seats.some((seat) => !seat.taken && !seat.reservedFor);
  const facts = [
    `${options?.distanceKm} km`,
    options?.moveTimer && `${options.moveTimer.seconds} s`,
    view.rated && t.value.rated,
  ];
  const button = (words: string, call: () => Promise<unknown>, style = "") => (
    <button key={words} type="button" class={style} disabled={busy} onClick={() => run(call)}>
      {words}
    </button>
  );
  const join = () => asPlayer(() => api.tables.joinTable({ tableId, inviteCode: code }));

  return (
    <main class="waiting">
      <Circuit seats={seats} distanceKm={options?.distanceKm ?? 0} mySeat={mySeat} />
      <section class="panel stack">
        <div>
          <h1>{t.value.grid}</h1>
          <p class="muted">{facts.filter(Boolean).join(" · ")}</p>
        </div>
        <ol class="grid">
          {seats.map((seat, index) => (
            <li key={index} class={`seat-${index} ${seat.taken ? "" : "free"}`}>
              <CarPicture />
              {seat.taken && <strong>{driverName(seats, index)}</strong>}
              {!seat.taken && (seat.reservedFor ? t.value.reservedSeat : t.value.freeSeat)}
              {index === mySeat && <span class="tag">{t.value.you}</span>}
            </li>
          ))}
        </ol>
        <p role="status">{t.value.waitingFor(seats.filter((seat) => !seat.taken).length)}</p>
        {mySeat === undefined && button(t.value.takeSeat, join, "primary big")}
        {view.inviteCode && <Invite code={view.inviteCode} />}
        {creator && open && (
          <fieldset>
            <legend>{t.value.addBot}</legend>
            <div class="buttons">
              {Object.entries(t.value.levels).map(([level, words]) =>
                button(words, () => api.tables.addBot({ tableId, level: Number(level) })),
              )}
            </div>
          </fieldset>
        )}
        {creator &&
          button(
            t.value.cancelTable,
            () => api.tables.cancelTable({ tableId }).then(goHome),
            "quiet",
          )}
        {!creator &&
          mySeat !== undefined &&
          button(t.value.leave, () => api.tables.leaveTable({ tableId }).then(goHome), "quiet")}
      </section>
    </main>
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
