// A picture for each card, on a grid of 48.

import { Card, CarStatus } from "grandprix-client";
import type { VNode } from "preact";

const [INK, RED, GREEN, GOLD, BLUE, STEEL] = [
  "#1d2330",
  "#e5352b",
  "#1fb25a",
  "#ffc933",
  "#2f7fe0",
  "#c3cad6",
];

const gauge = (share: number) => (
  <>
    <path d="M8.4 37a18 18 0 1 1 31.2 0" fill="none" stroke="#c9d8ec" stroke-width="6" />
    <path
      d="M8.4 37a18 18 0 1 1 31.2 0"
      fill="none"
      stroke={BLUE}
      stroke-width="6"
      pathLength={1}
      stroke-dasharray={`${share} 2`}
    />
    <path d="M21.5 28 24 11l2.5 17z" fill={RED} transform={`rotate(${share * 240 - 120} 24 28)`} />
    <circle cx="24" cy="28" r="4" fill={INK} />
  </>
);

const light = (lit: "red" | "green") => (
  <>
    <rect x="11" y="1" width="26" height="46" rx="9" fill={INK} />
    <circle cx="24" cy="13.5" r="8.5" fill={lit === "red" ? "#ff5145" : "#4a3038"} />
    <circle cx="24" cy="34.5" r="8.5" fill={lit === "green" ? "#35e07a" : "#28443a"} />
    <circle cx="21.5" cy={lit === "red" ? 11 : 32} r="2.5" fill="#fff9" />
  </>
);

const pump = (colour: string, window: VNode) => (
  <>
    <path d="M30 25h4v11a3.5 3.5 0 0 0 7 0V17l-6-7" fill="none" stroke={INK} stroke-width="3" />
    <rect x="7" y="4" width="24" height="39" rx="4" fill={colour} />
    <rect x="11" y="8" width="16" height="12" rx="2" fill="#fff" />
    <rect x="4" y="41" width="30" height="4" rx="2" fill={INK} />
    {window}
  </>
);

const wheel = (rim: string) => (
  <>
    <circle cx="24" cy="24" r="20" fill={INK} />
    <circle
      cx="24"
      cy="24"
      r="20.5"
      fill="none"
      stroke={INK}
      stroke-width="3"
      stroke-dasharray="4.6 3.45"
    />
    <circle cx="24" cy="24" r="15.5" fill="none" stroke={rim} stroke-width="2" />
    <circle cx="24" cy="24" r="11" fill={STEEL} />
  </>
);

// Lettering is drawn. As text, it would count as part of the label of a card's button.
const sign = (colour: string) => (
  <>
    <circle cx="24" cy="24" r="19.5" fill="#fff" stroke={colour} stroke-width="6" />
    <path
      d="M22 17.5h-6.5l-.5 6q7-2 7 3.3c0 4.7-5.5 5-8.2 2.4M26.5 21a3.7 3.7 0 0 1 7.4 0v6a3.7 3.7 0 0 1-7.4 0z"
      fill="none"
      stroke={INK}
      stroke-width="3"
    />
  </>
);

const PICTURES: Partial<Record<Card, VNode>> = {
  [Card.KM_25]: gauge(0.15),
  [Card.KM_50]: gauge(0.3),
  [Card.KM_75]: gauge(0.45),
  [Card.KM_100]: gauge(0.65),
  [Card.KM_200]: gauge(1),
  [Card.RED_FLAG]: (
    <>
      <path d="M10 7c12-7 20 6 34-1v23c-14 7-22-6-34 1z" fill={RED} />
      <path d="M26 6.5c6 1.5 11 3 18-.5v23c-7 3.5-12 2-18 .5z" fill="#0002" />
      <rect x="6" y="3" width="4" height="43" rx="2" fill={INK} />
    </>
  ),
  [Card.SLOW_ZONE]: sign(RED),
  [Card.OUT_OF_FUEL]: pump(
    RED,
    <path
      d="M19 17.5l-5.5-3M14 25.5l10 10m0-10-10 10"
      stroke={INK}
      stroke-width="3"
      stroke-linecap="round"
    />,
  ),
  [Card.PUNCTURE]: (
    <>
      <path d="M4 43c-2-3 2-5 1-8a19 19 0 1 1 34 0c-1 3 3 5 1 8z" fill={INK} />
      <circle cx="22" cy="28" r="10" fill={STEEL} />
      <circle cx="22" cy="28" r="3" fill={INK} />
      <path d="M31 19 42 6m-4-3 8 6" stroke={RED} stroke-width="3.5" stroke-linecap="round" />
    </>
  ),
  [Card.ACCIDENT]: (
    <>
      <path
        d="m24 1 5 12 12-7-4 13 11 4-11 6 6 13-13-5-5 11-6-12-13 6 5-13-11-6 12-4-5-13 12 7z"
        fill={RED}
      />
      <path d="m24 13 3 7 7-2-4 6 5 6-7-1-3 7-3-7-8 2 5-7-5-5 7 1z" fill={GOLD} />
    </>
  ),
  [Card.GO]: light("green"),
  [Card.CLEAR_TRACK]: (
    <>
      {sign(GREEN)}
      <path d="M10 38 38 10" stroke={GREEN} stroke-width="5" />
    </>
  ),
  [Card.REFUEL]: pump(
    GREEN,
    <>
      <path d="M19 17.5l5.5-5" stroke={INK} stroke-width="3" stroke-linecap="round" />
      <path d="M19 23c7 8 5 14 0 14s-7-6 0-14" fill="#fff" />
    </>,
  ),
  [Card.SPARE_WHEEL]: (
    <>
      {wheel("#35e07a")}
      <path d="M24 15v18m-7.8-13.5 15.6 9m0-9-15.6 9" stroke={INK} stroke-width="2.5" />
    </>
  ),
  [Card.REPAIRS]: (
    <>
      <path d="M8 8l19 19" stroke={INK} stroke-width="3.5" stroke-linecap="round" />
      <path d="m30 30 9 9" stroke={GREEN} stroke-width="10" stroke-linecap="round" />
      <path
        d="M37 4a11 11 0 0 0-13.5 14.5L5.5 36.5a4.2 4.2 0 0 0 6 6l18-18A11 11 0 0 0 44 11l-7 7-5.5-1.5L30 11z"
        fill="#7e899c"
      />
    </>
  ),
  [Card.POLE_POSITION]: (
    <>
      <path d="M7 45V5h34v40" fill="none" stroke={INK} stroke-width="4" />
      <path d="M9 11h30" stroke={INK} stroke-width="5" stroke-dasharray="5" />
      <path d="M14 16h25" stroke={INK} stroke-width="5" stroke-dasharray="5" />
      <path
        d="M15 43V26h4.5a4.5 4.5 0 0 1 0 9H15M27.5 28.5 32 26h.5v17"
        fill="none"
        stroke={RED}
        stroke-width="4"
      />
    </>
  ),
  [Card.GIANT_TANK]: (
    <>
      <path d="m5 12 7-7 4 4-7 7z" fill={INK} />
      <path d="M7 17 20 4h17a5 5 0 0 1 5 5v32a5 5 0 0 1-5 5H12a5 5 0 0 1-5-5z" fill={BLUE} />
      <rect x="23" y="8" width="14" height="4.5" rx="2" fill="#fff" />
      <path d="m15 21 19 18m0-18L15 39" stroke="#fff" stroke-width="3" stroke-linecap="round" />
      <rect
        x="19.5"
        y="25"
        width="10"
        height="10"
        rx="2"
        fill={BLUE}
        stroke="#fff"
        stroke-width="2.5"
      />
    </>
  ),
  [Card.REINFORCED_TYRES]: (
    <>
      {wheel(GOLD)}
      <path d="m24 15.5 7 2.5v6q0 6-7 9-7-3-7-9v-6z" fill={BLUE} />
    </>
  ),
  [Card.ELITE_DRIVER]: (
    <>
      <path d="M4 27a20 20 0 0 1 39-6l2 16q0 5-6 5L11 40q-7-4-7-13" fill={RED} />
      <path d="M6 20Q20 8 39 14l-3-3Q18 4 9 14z" fill="#fff" />
      <path d="M23 19h20l1.5 12-19-1q-7-5-2.5-11" fill={INK} />
      <path d="M30 22.5h9" stroke="#8fd0ff" stroke-width="2" stroke-linecap="round" />
      <circle cx="16" cy="27" r="3" fill="#fff" />
    </>
  ),
};

const STATUS_PICTURES: Partial<Record<CarStatus, VNode>> = {
  [CarStatus.NEEDS_GO]: light("red"),
  [CarStatus.ROLLING]: light("green"),
  [CarStatus.RED_FLAG]: PICTURES[Card.RED_FLAG],
  [CarStatus.OUT_OF_FUEL]: PICTURES[Card.OUT_OF_FUEL],
  [CarStatus.PUNCTURE]: PICTURES[Card.PUNCTURE],
  [CarStatus.ACCIDENT]: PICTURES[Card.ACCIDENT],
};

const framed = (picture?: VNode) => (
  <svg class="icon" viewBox="0 0 48 48" aria-hidden="true">
    {picture}
  </svg>
);

export const Icon = ({ card }: { card: Card }) => framed(PICTURES[card]);
export const StatusIcon = ({ status }: { status: CarStatus }) => framed(STATUS_PICTURES[status]);
