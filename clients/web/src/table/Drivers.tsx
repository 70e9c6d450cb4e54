// Each car's distance, state and protections.

import type { Seat, View } from "grandprix-client";
import { Card, CarStatus } from "grandprix-client";
import { Icon, StatusIcon } from "../art/Icon";
import { cardName, driverName, label, t } from "../text";

export function Drivers({ view }: { view: View }) {
  return (
    <ol class="drivers" aria-label={t.value.drivers}>
      {view.seats.map((seat, index) => (
        <li key={index} class={`driver seat-${index}`} aria-current={view.decision?.seat === index}>
          <span class="number">{index + 1}</span>
          <div class="who">
            <strong>{driverName(view.seats, index)}</strong>
            {index === view.mySeat && <span class="tag">{t.value.you}</span>}
          </div>
          <p class="km">
            <b>{seat.car?.km}</b> <small>/ {view.options?.distanceKm} km</small>
          </p>
          <progress value={seat.car?.km} max={view.options?.distanceKm} aria-hidden="true" />
          <State seat={seat} />
        </li>
      ))}
    </ol>
  );
}

function State({ seat: { car, retired } }: { seat: Seat }) {
  if (!car || retired) {
    return (
      <p class="state">
        <span class="chip">{t.value.retired}</span>
      </p>
    );
  }
  const mood = { [CarStatus.ROLLING]: "good", [CarStatus.NEEDS_GO]: "warn" }[car.status as number];
  return (
    <p class="state">
      <span class={`chip ${mood ?? "bad"}`}>
        <StatusIcon status={car.status} />
        {label(t.value.statuses, car.status)}
      </span>
      {car.slowed && (
        <span class="chip warn">
          <Icon card={Card.SLOW_ZONE} />
          {t.value.slowed}
        </span>
      )}
      {car.km200Played > 0 && (
        <span class="chip" title={t.value.used200}>
          200 × {car.km200Played}
        </span>
      )}
      <span class="shields">
        {car.protections.map((card) => (
          <span
            key={card}
            class="shield"
            role="img"
            title={cardName(card)}
            aria-label={cardName(card)}
          >
            <Icon card={card} />
          </span>
        ))}
      </span>
    </p>
  );
}
