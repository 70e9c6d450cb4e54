// Blocking and reporting a player, from wherever they are met.
import { computed, signal } from "@preact/signals";
import type { Player, TableSummary, View } from "grandprix-client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "../Dialog";
import { useCall, useSubject } from "../hooks";
import { Name, shownName } from "../names";
import { linkTo } from "../route";
import { api, me } from "../session";
import { driverName } from "../text";
import { words } from "../text/talk";
import { isBlocked, setBlocked, useFreshBlocks } from "./blocks";

export interface Room {
  tableId?: string;
  tournamentId?: string;
  inviteCode?: string;
}

interface Subject {
  playerId: string;
  /** As it is shown. */
  name: string;
  /** Where they were met. A report keeps its lines, up to this message or else the latest. */
  room?: Room;
  messageSeq?: bigint;
}

// Kept here, since a block takes away the invitation or the message that it began from.
const open = signal<{ subject: Subject; reporting: boolean }>();

// What one player began is not for the next to finish.
computed(() => me.value?.playerId).subscribe(() => {
  open.value = undefined;
});

function isSomebodyElse(playerId: string): boolean {
  return Boolean(me.value && playerId && playerId !== me.value.playerId);
}

/** Its children, as a button that offers a block and a report. */
export function About(props: Subject & { class?: string; children: ComponentChildren }) {
  const { children, class: style = "about", ...subject } = props;
  if (!isSomebodyElse(subject.playerId)) return <>{children}</>;
  const label = words.value.about(subject.name);
  const press = () => {
    open.value = { subject, reporting: false };
  };
  return (
    <button type="button" class={style} title={label} aria-label={label} onClick={press}>
      {children}
    </button>
  );
}

export function SeatName({ view, seat, code }: { view: View; seat: number; code: string }) {
  const name = driverName(view.seats, seat);
  const room = { tableId: view.tableId, inviteCode: code };
  return (
    <About playerId={view.seats[seat]?.playerId ?? ""} name={name} room={room}>
      <Name shown={name} />
    </About>
  );
}

/** For an invitation. Its sender may have no seat, and then the table has only their id. */
export function AboutSender({ table: { creatorId, seats, tableId } }: { table: TableSummary }) {
  const seat = seats.find((each) => each.playerId === creatorId);
  const { value: organizer } = useSubject<Player>(async (show, signal) => {
    if (!seat) show((await api.players.getPlayer({ playerId: creatorId }, { signal })).player);
  });
  const sender = seat ?? organizer;
  return sender ? <Flag playerId={creatorId} name={shownName(sender)} room={{ tableId }} /> : null;
}

export function Flag(subject: Subject) {
  return isSomebodyElse(subject.playerId) ? (
    <About class="flag" {...subject}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d="M2 1h12l-3 4 3 4H4v6H2z" />
      </svg>
    </About>
  ) : null;
}

export function BlockButton({ playerId }: { playerId: string }) {
  const { busy, run } = useCall();
  const blocked = isBlocked(playerId);
  const press = () => run((signal) => setBlocked(playerId, !blocked, signal));
  return (
    <button type="button" aria-disabled={busy} onClick={press}>
      {blocked ? words.value.unblock : words.value.block}
    </button>
  );
}

/** Both at once, for a profile. */
export function ConductButtons(subject: Subject) {
  useFreshBlocks();
  if (!isSomebodyElse(subject.playerId)) return null;
  const report = () => {
    open.value = { subject, reporting: true };
  };
  return (
    <div class="conduct">
      <BlockButton playerId={subject.playerId} />
      <button type="button" onClick={report}>
        {words.value.report}
      </button>
    </div>
  );
}

export function ConductDialog() {
  const { subject, reporting } = open.value ?? {};
  return subject && me.value ? <Conduct subject={subject} reporting={reporting} /> : null;
}

function Conduct({ subject, reporting }: { subject: Subject; reporting?: boolean }) {
  const { playerId, name, room, messageSeq } = subject;
  const [step, setStep] = useState(reporting ? "report" : "choose");
  const [sent, setSent] = useState(false);
  useFreshBlocks();
  const [w, blocked] = [words.value, isBlocked(playerId)];
  const close = () => {
    open.value = undefined;
  };

  async function report({ text }: Record<string, string>, signal: AbortSignal) {
    await api.players.reportPlayer({ playerId, text, messageSeq, ...room }, { signal });
    setSent(true);
  }

  if (step === "report") {
    return (
      <Dialog
        key={step}
        title={w.reportTitle(name)}
        action={w.report}
        onSubmit={report}
        onClose={sent ? () => setStep("choose") : close}
      >
        <label>
          {w.why}
          <input name="text" maxLength={1000} autocomplete="off" />
        </label>
        <p class="muted">{room ? w.reportNote : w.reportAlone}</p>
      </Dialog>
    );
  }
  const others = (
    <>
      {!sent && (
        <button type="button" onClick={() => setStep("report")}>
          {w.report}
        </button>
      )}
      <a class="button quiet" href={linkTo({ player: playerId })}>
        {w.profile}
      </a>
    </>
  );
  return (
    <Dialog
      key={step}
      grave={!blocked}
      title={name}
      action={blocked ? w.unblock : w.block}
      onSubmit={(_, signal) => setBlocked(playerId, !blocked, signal)}
      onClose={close}
      footer={others}
    >
      {sent && <p role="status">{w.reported}</p>}
      <p class="muted">{w.blockNote}</p>
    </Dialog>
  );
}
