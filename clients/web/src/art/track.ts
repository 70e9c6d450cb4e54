// The circuit's geometry: straights joined by arcs, in a picture of 1000 by 560.
export const TRACK_WIDTH = 78;

/** Where the straights meet, in driving order, with the radius of each bend. */
const CORNERS = [
  [950, 442, 84],
  [890, 58, 72],
  [706, 72, 68],
  [700, 250, 68],
  [545, 278, 68],
  [480, 64, 84],
  [-6, 72, 64],
  [178, 254, 70],
  [-16, 442, 60],
] as const;
export const START = { x: 470, y: 442 };

/** Each bend's arc, as part of an SVG path, and the direction in which a car would slide off. */
export const bends = CORNERS.map(([x, y, radius], index) => {
  const [fromX, fromY] = CORNERS.at(index - 1) ?? CORNERS[0];
  const [toX, toY] = CORNERS[index + 1] ?? CORNERS[0];
  const before = Math.atan2(y - fromY, x - fromX);
  const after = Math.atan2(toY - y, toX - x);
  const turn = Math.atan2(Math.sin(after - before), Math.cos(after - before));
  const reach = radius * Math.tan(Math.abs(turn) / 2);
  const entry = `${x - reach * Math.cos(before)} ${y - reach * Math.sin(before)}`;
  const exit = `${x + reach * Math.cos(after)} ${y + reach * Math.sin(after)}`;
  const outward = before + turn / 2 - (Math.sign(turn) * Math.PI) / 2;
  return { arc: `${entry} A${radius} ${radius} 0 0 ${turn > 0 ? 1 : 0} ${exit}`, outward };
});

const arcs = bends.map((bend) => bend.arc);

/** SVG paths: the centre line from start to finish, and its bends alone. */
export const LAP = `M${START.x} ${START.y} L${arcs.join(" L")} Z`;
export const BENDS = `M${arcs.join(" M")}`;

const line = document.createElementNS("http://www.w3.org/2000/svg", "path");
line.setAttribute("d", LAP);
export const LAP_LENGTH = line.getTotalLength();

export function pointAt(along: number) {
  return line.getPointAtLength((along + LAP_LENGTH) % LAP_LENGTH);
}

/** The spot `along` the lap and `aside` to the driver's right, and the heading in degrees. */
export function spot(along: number, aside = 0) {
  const here = pointAt(along);
  const ahead = pointAt(along + 2);
  const heading = Math.atan2(ahead.y - here.y, ahead.x - here.x);
  return {
    x: here.x - aside * Math.sin(heading),
    y: here.y + aside * Math.cos(heading),
    heading: (heading * 180) / Math.PI,
  };
}
