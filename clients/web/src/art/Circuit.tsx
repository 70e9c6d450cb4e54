// The circuit from above. A car stands at km / distance of one lap, and drives there.

import type { Seat } from "grandprix-client";
import { Card, CarStatus } from "grandprix-client";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { t } from "../text";
import { CarShape } from "./Car";
import { Icon, StatusIcon } from "./Icon";
import { scenery } from "./Scenery";
import { LAP_LENGTH, spot, TRACK_WIDTH } from "./track";

interface Props {
  seats: Seat[];
  distanceKm: number;
  mySeat?: number;
  children?: ComponentChildren;
}

export function Circuit({ seats, distanceKm, mySeat, children }: Props) {
  const marks = useMemo(() => {
    const kms = Array.from({ length: distanceKm / 100 - 1 }, (_, index) => (index + 1) * 100);
    return kms.map((km) => <Mark key={km} km={km} along={(km / distanceKm) * LAP_LENGTH} />);
  }, [distanceKm]);
  // Two layers, so that a moving car doesn't repaint the trees.
  return (
    <div class="circuit">
      <svg viewBox="0 -14 1000 560" role="img" aria-label={t.value.circuit}>
        {scenery}
        {marks}
      </svg>
      <svg class="cars" viewBox="0 -14 1000 560" aria-hidden="true">
        {seats.map(
          (seat, index) =>
            seat.taken && (
              <Racer
                key={index}
                seat={seat}
                index={index}
                lanes={seats.length}
                mine={index === mySeat}
                distanceKm={distanceKm}
              />
            ),
        )}
      </svg>
      {children}
    </div>
  );
}

function Mark({ km, along }: { km: number; along: number }) {
  const [left, right] = [spot(along, -TRACK_WIDTH / 2), spot(along, TRACK_WIDTH / 2)];
  const board = spot(along, -TRACK_WIDTH / 2 - 24);
  return (
    <g>
      <path d={`M${left.x} ${left.y}L${right.x} ${right.y}`} stroke="#fff6" stroke-width="2" />
      <g class="mark" transform={`translate(${board.x} ${board.y})`}>
        <rect x="-17" y="-10" width="34" height="20" rx="4" />
        <text y="5.5">{km}</text>
      </g>
    </g>
  );
}

interface RacerProps {
  seat: Seat;
  index: number;
  lanes: number;
  mine: boolean;
  distanceKm: number;
}

function Racer({ seat, index, lanes, mine, distanceKm }: RacerProps) {
  const { km = 0, status = CarStatus.NEEDS_GO, slowed = false } = seat.car ?? {};
  // The winner rolls on past the line.
  const goal = (km / distanceKm) * LAP_LENGTH + (km === distanceKm ? 110 : 0);
  const nose = useGlide(goal);
  const lane = TRACK_WIDTH / lanes;
  const size = Math.min(1.5, lane / 16.5);
  const aside = (index - (lanes - 1) / 2) * lane;
  const { x, y, heading } = spot(nose - 25 * size, aside);
  const stopped = status !== CarStatus.ROLLING && status !== CarStatus.NEEDS_GO;
  const broken = stopped && status !== CarStatus.RED_FLAG;
  const skid = status === CarStatus.ACCIDENT ? 32 : 0;
  const signs = [
    stopped && <StatusIcon status={status} />,
    slowed && <Icon card={Card.SLOW_ZONE} />,
  ];

  return (
    <g class={`racer seat-${index}`} opacity={seat.retired ? 0.35 : 1}>
      <g transform={`translate(${x} ${y}) rotate(${heading + skid}) scale(${size})`}>
        {mine && <ellipse rx="31" ry="16" fill="#fff3" stroke="#fff" stroke-width="1.2" />}
        {nose !== goal && (
          <path d="M-27-7h-20M-27 0h-32M-27 7h-20" stroke="#fff9" stroke-width="2" />
        )}
        <CarShape />
        {broken &&
          [0, 1, 2].map((puff) => (
            <circle key={puff} class="smoke" cx={-10 - puff * 6} cy={puff * 3 - 3} r={5 + puff} />
          ))}
      </g>
      {!seat.retired &&
        signs.filter(Boolean).map((sign, place) => {
          // Staggered, so that cars side by side don't hide each other's signs.
          const at = spot(nose - 50 * size - 20 - place * 36 - (index % 2) * 18, aside);
          return (
            <g key={place} transform={`translate(${at.x} ${at.y})`}>
              <circle r="17" fill="#fff" stroke="var(--seat)" stroke-width="3.5" />
              <svg x="-12" y="-12" width="24" height="24" aria-hidden="true">
                {sign}
              </svg>
            </g>
          );
        })}
    </g>
  );
}

/** A number that eases toward `goal`. */
function useGlide(goal: number): number {
  const [value, setValue] = useState(goal);
  useEffect(() => {
    if (value === goal || matchMedia("(prefers-reduced-motion)").matches) return setValue(goal);
    const [from, start] = [value, performance.now()];
    const duration = Math.min(1600, 500 + Math.abs(goal - from));
    let frame = requestAnimationFrame(function step() {
      const done = (performance.now() - start) / duration;
      if (done >= 1) return setValue(goal);
      setValue(from + (goal - from) * done * done * (3 - 2 * done));
      frame = requestAnimationFrame(step);
    });
    return () => cancelAnimationFrame(frame);
  }, [goal]);
  return value;
}
