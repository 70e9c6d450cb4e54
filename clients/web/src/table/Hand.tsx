// The player's cards, and sending a move. What can be played comes from legal_moves alone.

import { Action, type Card, DecisionKind, type Move } from "grandprix-client";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { CardFace } from "../art/Card";
import { dismiss, report } from "../Notices";
import { api } from "../session";
import { cardName, t } from "../text";
import { words } from "../text/table";
import { DecisionClock } from "./Countdown";
import { CounterPrompt, choosesTarget, TurnPrompt } from "./Prompts";
import { useKeys } from "./useKeys";
import type { TableState } from "./useTable";
import { WaitPrompt } from "./Wait";
import { WayOn } from "./WayOn";

export function Hand(state: TableState) {
  const { view } = state;
  const { tableId, decision, hand } = view;
  const dock = useRef<HTMLElement>(null);
  const [answered, setAnswered] = useState(0);
  const [pick, setPick] = useState<{ index: number; card: Card; during?: number }>();

  // A restore from a backup can open a decision again.
  useLayoutEffect(() => setAnswered(0), [decision?.number]);

  // Between our answer and the next view, there is nothing to offer.
  const moves = decision && decision.number !== answered ? decision.legalMoves : [];
  const movesOf = (card?: Card) => moves.filter((move) => move.card === card);
  const playsOf = (card?: Card) => movesOf(card).filter((move) => move.action !== Action.DISCARD);
  // A timeout or another tab may have played the card meanwhile.
  const held = pick && hand[pick.index] === pick.card;
  // An attack that was only being read goes back, or the turn's first digit would choose a target.
  const onlyRead = pick?.during !== decision?.number && choosesTarget(view, playsOf(pick?.card));
  const picked = held && !onlyRead ? pick : undefined;
  const aiming = choosesTarget(view, playsOf(picked?.card));
  const find = (selector: string) => dock.current?.querySelector<HTMLElement>(selector);

  function send(move?: Move) {
    if (!move || !decision) return;
    dismiss();
    setAnswered(decision.number);
    setPick(undefined);
    // The answer is only a receipt: the new view comes on the stream.
    api.game.submitMove({ tableId, decision: decision.number, move }).catch((error) => {
      report(error);
      setAnswered(0); // A refused move leaves the decision open.
    });
  }

  function choose(index: number) {
    const card = hand[index];
    if (card === undefined || index === picked?.index) return;
    // Enter must not reach a card picked earlier. If this one can be played, its answer takes over.
    find(`.hand li:nth-child(${index + 1}) button`)?.focus();
    setPick({ index, card, during: decision?.number });
  }

  /** A second click plays the card, if there is just one way to. */
  function click(index: number, card: Card) {
    const plays = playsOf(card);
    if (picked?.index === index && plays.length === 1) send(plays[0]);
    else choose(index);
  }

  const step = (by: number) =>
    choose(((picked?.index ?? (by > 0 ? -1 : 0)) + by + hand.length) % hand.length);
  /** After a number that is no target's, Enter does nothing. */
  const aim = (car: number) => (find(`[data-car="${car}"]`) ?? find(".prompt"))?.focus();
  useKeys(
    {
      arrowright: () => step(1),
      arrowleft: () => step(-1),
      d: () => send(movesOf(picked?.card).find((move) => move.action === Action.DISCARD)),
      escape: () => setPick(undefined),
    },
    (digit) => (aiming ? aim(digit) : choose(digit - 1)),
  );

  const attacked = moves.length > 0 && decision?.kind === DecisionKind.COUNTER;
  const mode = attacked ? "attacked" : moves.length ? "my-turn" : "idle";
  const out = view.seats[view.mySeat ?? -1]?.retired;
  return (
    <section class={`dock ${mode}`} ref={dock}>
      <div class="prompt" aria-live="polite" tabIndex={-1}>
        <DecisionClock {...state} />
        {attacked && <CounterPrompt key={decision.number} view={view} moves={moves} send={send} />}
        {mode === "my-turn" && <TurnPrompt view={view} moves={moves} send={send} picked={picked} />}
        {mode === "idle" && <WaitPrompt {...state} card={picked?.card} />}
        {out && (
          <div class="buttons answers">
            <WayOn view={view} code="" />
          </div>
        )}
      </div>
      {hand.length > 0 && (
        <>
          <ul class="hand" aria-label={t.value.hand}>
            {hand.map((card, index) => (
              <li key={index}>
                <button
                  type="button"
                  class={playsOf(card).length ? "playable" : ""}
                  aria-label={
                    cardName(card) + (playsOf(card).length ? `, ${t.value.playable}` : "")
                  }
                  aria-pressed={picked?.index === index}
                  aria-keyshortcuts={aiming ? undefined : `${index + 1}`}
                  data-twice={picked?.index !== index}
                  onClick={() => click(index, card)}
                >
                  <CardFace card={card} />
                </button>
              </li>
            ))}
          </ul>
          <p class="keys">{aiming ? words.value.targetKeys : t.value.keys}</p>
        </>
      )}
    </section>
  );
}
