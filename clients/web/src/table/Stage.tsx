// The circuit during a race or a replay, with the distance, the deck and the latest card.
import type { Event, View } from "grandprix-client";
import type { ComponentChildren } from "preact";
import { CardFace } from "../art/Card";
import { Circuit } from "../art/Circuit";
import { driverName, t } from "../text";
import { words } from "../text/table";

interface Props {
  view: View;
  events: Event[];
  children?: ComponentChildren;
}

export function Stage({ view, events, children }: Props) {
  const distanceKm = view.options?.distanceKm ?? 0;
  return (
    <div class="stage">
      <Circuit seats={view.seats} distanceKm={distanceKm} mySeat={view.mySeat}>
        {!view.result && <LastCard view={view} events={events} />}
      </Circuit>
      <div class="plaque">
        <h1 aria-label={words.value.race(distanceKm)}>{distanceKm} km</h1>
        <p>
          {t.value.deck} <b>{view.deckSize}</b>
        </p>
      </div>
      {children}
    </div>
  );
}

/** The latest card played or discarded, shown in the infield. */
function LastCard({ view, events }: Props) {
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
