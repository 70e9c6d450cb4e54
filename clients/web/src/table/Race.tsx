// The race screen: the circuit, the drivers, the log, and under them the hand or the ranking.

import type { View } from "grandprix-client";
import { CardBack, CardFace } from "../art/Card";
import { Circuit } from "../art/Circuit";
import { useCall } from "../hooks";
import { api } from "../session";
import { driverName, t } from "../text";
import { Drivers } from "./Drivers";
import { Hand } from "./Hand";
import { Log } from "./Log";
import { Ranking } from "./Ranking";
import type { TableState } from "./useTable";

export function Race(state: TableState) {
  const { view } = state;
  const myCar = view.mySeat === undefined ? undefined : view.seats[view.mySeat];
  return (
    <main class="race" data-seq={view.seq}>
      <div class="stage">
        <Circuit seats={view.seats} distanceKm={view.options?.distanceKm ?? 0} mySeat={view.mySeat}>
          {!view.result && <LastCard {...state} />}
        </Circuit>
      </div>
      {view.result ? <Ranking {...state} result={view.result} /> : <Hand {...state} />}
      <div class="boards">
        <Drivers view={view} />
        <aside class="panel side">
          <Log {...state} />
          <footer>
            <Piles view={view} />
            {myCar && !myCar.retired && !view.result && <Resign tableId={view.tableId} />}
          </footer>
        </aside>
      </div>
    </main>
  );
}

/** The latest card played or discarded, shown in the infield. */
function LastCard({ view, events }: TableState) {
  for (const { seq, kind } of events.toReversed()) {
    if (
      kind.case === "cardPlayed" ||
      kind.case === "cardDiscarded" ||
      kind.case === "attackCountered"
    ) {
      const target = kind.case === "cardPlayed" ? kind.value.target : undefined;
      return (
        <div key={seq} class={`last-card ${kind.case}`} aria-hidden="true">
          <CardFace card={kind.value.card} />
          <p>
            <NameTag view={view} seat={kind.value.seat} />
            {target !== undefined && (
              <>
                →<NameTag view={view} seat={target} />
              </>
            )}
          </p>
          {kind.case === "cardDiscarded" && <span class="stamp">{t.value.stamps.discarded}</span>}
          {kind.case === "attackCountered" && <span class="stamp">{t.value.stamps.countered}</span>}
        </div>
      );
    }
  }
  return null;
}

function NameTag({ view, seat }: { view: View; seat: number }) {
  return <strong class={`tag seat-${seat}`}>{driverName(view.seats, seat)}</strong>;
}

function Piles({ view }: { view: View }) {
  const top = view.discards.at(-1);
  return (
    <>
      <div class="pile">
        {view.deckSize ? <CardBack /> : <span class="card empty" />}
        <p>
          <b>{view.deckSize}</b> {t.value.deck}
        </p>
      </div>
      <div class="pile">
        {top ? <CardFace card={top} /> : <span class="card empty" />}
        <p>
          <b>{view.discards.length}</b> {t.value.discards}
        </p>
      </div>
    </>
  );
}

function Resign({ tableId }: { tableId: string }) {
  const { busy, run } = useCall();
  const resign = () => confirm(t.value.confirmResign) && run(() => api.game.resign({ tableId }));
  return (
    <button type="button" class="quiet" disabled={busy} onClick={resign}>
      {t.value.resign}
    </button>
  );
}
