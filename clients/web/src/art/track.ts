// The circuit's geometry: straights joined by arcs, in a picture of 1000 by 540.
export const TRACK_WIDTH = 66;

/** Where the straights meet, in driving order, with the radius of each bend. */
const CORNERS = [
  [965, 448, 72],
  [895, 52, 66],
  [715, 76, 64],
  [712, 262, 62],
  [560, 290, 62],
  [470, 66, 84],
  [8, 76, 62],
  [196, 268, 62],
  [-10, 448, 56],
] as const;
export const START = { x: 440, y: 448 };

const bends = CORNERS.map(([x, y, radius], index) => {
  const [fromX, fromY] = CORNERS.at(index - 1) ?? CORNERS[0];
  const [toX, toY] = CORNERS[index + 1] ?? CORNERS[0];
  const before = Math.atan2(y - fromY, x - fromX);
  const after = Math.atan2(toY - y, toX - x);
  const turn = Math.atan2(Math.sin(after - before), Math.cos(after - before));
  const reach = radius * Math.tan(Math.abs(turn) / 2);
  const entry = `${x - reach * Math.cos(before)} ${y - reach * Math.sin(before)}`;
  const exit = `${x + reach * Math.cos(after)} ${y + reach * Math.sin(after)}`;
  return `${entry} A${radius} ${radius} 0 0 ${turn > 0 ? 1 : 0} ${exit}`;
});

/** SVG paths: the centre line from start to finish, and its bends alone. */
export const LAP = `M${START.x} ${START.y} L${bends.join(" L")} Z`;
export const BENDS = `M${bends.join(" M")}`;

const line = document.createElementNS("http://www.w3.org/2000/svg", "path");
line.setAttribute("d", LAP);
export const LAP_LENGTH = line.getTotalLength();

/** The spot `along` the lap and `aside` to the driver's right, and the heading in degrees. */
export function spot(along: number, aside = 0) {
  const here = line.getPointAtLength((along + LAP_LENGTH) % LAP_LENGTH);
  const ahead = line.getPointAtLength((along + 2 + LAP_LENGTH) % LAP_LENGTH);
  const heading = Math.atan2(ahead.y - here.y, ahead.x - here.x);
  return {
    x: here.x - aside * Math.sin(heading),
    y: here.y + aside * Math.cos(heading),
    heading: (heading * 180) / Math.PI,
  };
}
