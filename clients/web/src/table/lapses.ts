// What the clock has done to the player, who may not have been looking.
import { DecisionKind, type Event } from "grandprix-client";
import { label } from "../text";
import { words } from "../text/table";
import type { TableState } from "./useTable";

/** It stands until they answer a turn themselves. */
export function lapseWarning({ view, events }: TableState): string | undefined {
  if (view.mySeat === undefined) return undefined;
  const seat = view.seats[view.mySeat];
  if (seat?.retired) return label(words.value.youAreOut, seat.retireReason);
  const lapses = view.result ? 0 : lapsesInARow(events, view.mySeat);
  if (lapses === 0) return undefined;
  return lapses === 1 ? words.value.lapsed : words.value.lapsedTwice;
}

function lapsesInARow(events: Event[], seat: number): number {
  let lapses = 0;
  let myTurn = false;
  for (const { kind } of events) {
    if (kind.case === "decisionOpened") {
      myTurn = kind.value.seat === seat && kind.value.kind === DecisionKind.TURN;
    } else if (myTurn && kind.case === "decisionTimedOut") {
      lapses++;
      myTurn = false; // The move that follows is the server's.
    } else if (myTurn && (kind.case === "cardPlayed" || kind.case === "cardDiscarded")) {
      lapses = 0;
    }
  }
  return lapses;
}
