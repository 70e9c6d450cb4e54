// What happened, in words, newest first.
import type { Event, View } from "grandprix-client";
import { cardName, driverName, label, t } from "../text";
import type { TableState } from "./useTable";

export function Log({ view, events }: TableState) {
  const lines = events.toReversed().flatMap((event) => {
    const text = narrate(event, view);
    const about = event.kind.value;
    const seat = about && "seat" in about ? `seat-${about.seat}` : "";
    return text
      ? [
          <li key={event.seq} class={`${event.kind.case} ${seat}`}>
            {text}
          </li>,
        ]
      : [];
  });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="log" role="log" aria-label={t.value.log} tabIndex={0}>
      <ol>{lines}</ol>
    </div>
  );
}

export function narrate({ kind }: Event, view: View): string | undefined {
  const say = t.value;
  const name = (seat: number) => driverName(view.seats, seat);
  switch (kind.case) {
    case "raceStarted":
      return say.started(name(kind.value.firstSeat));
    case "cardPlayed": {
      const { seat, card, target } = kind.value;
      if (target === undefined) return say.played(name(seat), cardName(card));
      return say.playedOn(name(seat), cardName(card), name(target));
    }
    case "cardDiscarded":
      return say.discarded(name(kind.value.seat), cardName(kind.value.card));
    case "attackCountered":
      return say.countered(name(kind.value.seat), cardName(kind.value.card));
    case "attackLanded":
      return say.landed(name(kind.value.seat), cardName(kind.value.card));
    case "attackDropped":
      return say.dropped(cardName(kind.value.card));
    case "decisionTimedOut":
      return say.timedOut(name(kind.value.seat));
    case "carRetired":
      return say.retires(name(kind.value.seat), label(say.retireReasons, kind.value.reason));
    case "raceFinished":
      return label(say.finishReasons, kind.value.result?.reason ?? 0);
    case "rematchAccepted":
      return say.wantsRematch(name(kind.value.seat));
    default:
      return undefined; // Not worth a line, or a kind from a newer server.
  }
}
