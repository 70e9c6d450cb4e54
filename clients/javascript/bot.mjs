// A Grand Prix bot with no dependencies. Race it with:
//   grandprix arena "exec:node bot.mjs" beginner
import { createInterface } from "node:readline";

const km = (card) => Number(card.match(/^CARD_KM_(\d+)$/)?.[1] ?? 0);

function merit(view, move) {
  switch (move.action) {
    case "ACTION_COUNTER":
      return 1;
    case "ACTION_PLAY":
      // Only an attack has a target: hit whoever is furthest ahead.
      if (move.target !== undefined) return 300 + view.seats[move.target].car.km;
      return km(move.card) || 250;
    case "ACTION_DISCARD": {
      // Throw away a card that we hold twice, or else a short distance.
      const copies = view.hand.filter((card) => card === move.card).length;
      return -(km(move.card) || 150) / copies ** 2;
    }
    default:
      return 0;
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const view = JSON.parse(line);
  if (view.result) continue; // the race is over: write nothing
  const moves = view.decision.legalMoves;
  const best = moves.reduce((one, other) => (merit(view, other) > merit(view, one) ? other : one));
  console.log(JSON.stringify(best));
}
