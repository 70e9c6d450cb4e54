// A card's two sides. Its size comes from the CSS variable --card.
import { Card } from "grandprix-client";
import { cardName } from "../text";
import { Icon } from "./Icon";

/** For the colour only. The enum lists the cards family by family. */
function family(card: Card): string {
  if (card <= Card.KM_200) return "distance";
  if (card <= Card.ACCIDENT) return "attack";
  return card <= Card.REPAIRS ? "remedy" : "protection";
}

export function CardFace({ card }: { card: Card }) {
  return (
    <span class={`card ${family(card)}`}>
      <span class="picture">
        <Icon card={card} />
      </span>
      <span class="title">{cardName(card)}</span>
    </span>
  );
}

export function CardBack() {
  return <span class="card back" />;
}
