// Everything on the circuit that doesn't move.
import { BENDS, bends, LAP, LAP_LENGTH, pointAt, START, TRACK_WIDTH } from "./track";

const CROWD = ["#f4f1e8", "#ef4b3f", "#ffc933", "#3d9bff", "#f4f1e8", "#222a38", "#ff8f3d"];

/** The same "random" number in [0, 1) for the same n, so that the trees stay where they are. */
function noise(n: number): number {
  return Math.abs(Math.sin(n * 12.9898) * 43758.5453) % 1;
}

const count = (length: number) => Array.from({ length }, (_, index) => index);
const centreLine = count(70).map((index) => pointAt((index / 70) * LAP_LENGTH));

/** Left, top, right, bottom: the stands, the pits, the lake and where the last card is shown. */
const CLEARINGS = [
  [190, 470, 810, 640],
  [340, 315, 790, 420],
  [755, 215, 905, 395],
  [255, 125, 450, 345],
] as const;

// They grow past the picture's edges, which a wide or a tall window shows.
const trees = count(900)
  .map((n) => ({ n, x: noise(n + 1) * 1500 - 250, y: noise(n + 0.5) * 740 - 100 }))
  .filter(({ x, y }) => Math.sin(x / 70 + 1) + Math.cos(y / 55) > -0.2)
  .filter(({ x, y }) => centreLine.every((on) => Math.hypot(on.x - x, on.y - y) > 80))
  .filter(({ x, y }) => !CLEARINGS.some(([l, t, r, b]) => x > l && x < r && y > t && y < b));

function Stand({ x, width }: { x: number; width: number }) {
  return (
    <g transform={`translate(${x} 498)`}>
      <rect x="4" y="4" width={width} height="44" fill="#0003" />
      <rect width={width} height="44" rx="2" fill="#8d96a5" />
      {count(4).map((row) => (
        <path key={row} d={`M0 ${7.5 + row * 6.5}h${width}`} stroke="#6c7585" />
      ))}
      <rect x="4" y="1" width={width - 8} height="26" fill="url(#crowd)" />
      <rect x="-3" y="28" width={width + 6} height="20" rx="2" fill="#f4f1e8" />
      <path d={`M-3 38h${width + 6}`} stroke="#e5352b" stroke-width="20" stroke-dasharray="14" />
      <rect x="-3" y="38" width={width + 6} height="10" fill="#0002" />
    </g>
  );
}

function Pits() {
  return (
    <g transform="translate(0 -10)">
      <path
        d="M300 436C340 436 335 399 380 399H740C785 399 780 436 820 436"
        fill="none"
        stroke="#565d6b"
        stroke-width="17"
      />
      <path d="M385 399H735" stroke="#fff8" stroke-dasharray="7 7" />
      <rect x="464" y="360" width="270" height="34" fill="#0003" />
      <rect x="460" y="356" width="270" height="34" rx="2" fill="#e9ebef" />
      <rect x="460" y="356" width="270" height="9" fill="#cfd4dd" />
      {count(8).map((bay) => (
        <g key={bay} class={`seat-${Math.floor(bay / 2)}`}>
          <rect x={467 + bay * 32.5} y="381" width="28" height="9" fill="var(--seat)" />
          <rect x={473 + bay * 32.5} y="369" width="16" height="7" rx="1" fill="#9db4cc" />
        </g>
      ))}
      <circle cx="431" cy="373" r="17" fill="#0003" />
      <circle cx="427" cy="369" r="17" fill="#6fb4e6" stroke="#e9ebef" stroke-width="3" />
      <circle cx="427" cy="369" r="10" fill="#e9ebef" />
    </g>
  );
}

function Lake() {
  const shore = "M800 250c20-28 62-12 66 22s26 44 12 74-62 30-86 12-4-40-2-60-4-28 10-48z";
  return (
    <g transform="translate(115 20) scale(0.85)">
      <path d={shore} fill="#4aa8dc" stroke="#e2d3a0" stroke-width="9" paint-order="stroke" />
      <path
        d="M812 280q6-5 12 0t12 0M836 338q6-5 12 0t12 0"
        fill="none"
        stroke="#fff7"
        stroke-width="2"
      />
      <path d="M812 316q14-14 28-12-6 12-24 18z" fill="#fff" />
    </g>
  );
}

function Road() {
  const stroke = (d: string, colour: string, extra: number, more = {}) => (
    <path d={d} stroke={colour} stroke-width={TRACK_WIDTH + extra} {...more} />
  );
  return (
    <g fill="none">
      {stroke(LAP, "#6dbb5c", 30)}
      {bends.map(({ arc, outward }) =>
        stroke(`M${arc}`, "#e2d3a0", -8, {
          "stroke-linecap": "round",
          transform: `translate(${32 * Math.cos(outward)} ${32 * Math.sin(outward)})`,
        }),
      )}
      <Pits />
      {stroke(BENDS, "#fff", 17)}
      {stroke(BENDS, "#e5352b", 17, { "stroke-dasharray": 9 })}
      {stroke(LAP, "#f4f1e8", 4)}
      {stroke(LAP, "#3c424e", 0)}
      {stroke(LAP, "#363b46", -30)}
      {stroke(LAP, "#ffffff26", 1.5 - TRACK_WIDTH, { "stroke-dasharray": "14 18" })}
      <g transform={`translate(${START.x} ${START.y - TRACK_WIDTH / 2})`}>
        <rect width="18" height={TRACK_WIDTH} fill="url(#chequer)" />
      </g>
    </g>
  );
}

export const scenery = (
  <g>
    <defs>
      <pattern
        id="mown"
        width="90"
        height="90"
        patternUnits="userSpaceOnUse"
        patternTransform="rotate(35)"
      >
        <rect width="90" height="90" fill="#57a64c" />
        <rect width="45" height="90" fill="#519f47" />
      </pattern>
      <pattern id="chequer" width="12" height="12" patternUnits="userSpaceOnUse">
        <rect width="12" height="12" fill="#fff" />
        <path d="M0 0h6v12h6V6H0z" fill="#15181f" />
      </pattern>
      <pattern id="crowd" width="66" height="26" y="1" patternUnits="userSpaceOnUse">
        {count(48).map((n) => (
          <circle
            key={n}
            cx={3 + (n % 12) * 5.5}
            cy={3 + Math.floor(n / 12) * 6.5}
            r="2.2"
            fill={CROWD[Math.floor(noise(n) * 8)] ?? "none"}
          />
        ))}
      </pattern>
      <g id="tree">
        <circle cx="4" cy="5" r="13" fill="#0003" />
        <path d="M-9-8a8 8 0 0 1 13-3A8 8 0 0 1 12 1 8 8 0 0 1 3 12 8 8 0 0 1-10 6 8 8 0 0 1-9-8" />
        <circle cx="-3" cy="-3" r="6.5" fill="#ffffff1f" />
      </g>
    </defs>
    <rect x="-1000" y="-1000" width="3000" height="2540" fill="url(#mown)" />
    <Lake />
    <Road />
    <Stand x={215} width={160} />
    <Stand x={395} width={210} />
    <Stand x={625} width={160} />
    {trees.map(({ n, x, y }) => (
      <use
        key={n}
        href="#tree"
        transform={`translate(${x} ${y}) scale(${0.75 + noise(n + 0.2) * 0.6})`}
        fill={["#2c7438", "#35843c", "#256a3b"][n % 3]}
      />
    ))}
  </g>
);
