// What the player is asked, with a button for each legal answer.
import { durationMs } from "@bufbuild/protobuf/wkt";
import type { View } from "grandprix-client";
import { Action, type Card, type Move } from "grandprix-client";
import { useEffect } from "preact/hooks";
import { CardFace } from "../art/Card";
import { focusOnShow } from "../hooks";
import { cardName, driverName, t } from "../text";

interface Props {
  view: View;
  moves: Move[];
  send: (move?: Move) => void;
}

export function TurnPrompt(props: Props & { picked?: { index: number; card: Card } }) {
  const { picked, moves } = props;
  if (!picked) {
    const canPlay = moves.some((move) => move.action === Action.PLAY);
    return (
      <Words title={t.value.yourTurn} text={canPlay ? t.value.pickCard : t.value.mustDiscard} />
    );
  }
  const answers = moves.filter((move) => move.card === picked.card);
  const aimed = answers.some((move) => move.target !== undefined);
  return (
    <>
      <Words
        title={aimed ? t.value.chooseTarget : cardName(picked.card)}
        text={hint(picked.card)}
      />
      <Answers key={picked.index} {...props} moves={answers} />
    </>
  );
}

export function CounterPrompt(props: Props) {
  const { view, moves, send } = props;
  const { number, attack = 0, attacker = 0 } = view.decision ?? {};
  const helpless = moves.length === 1;

  // An instant answer would tell the table that we don't hold the protection.
  useEffect(() => {
    if (!helpless) return;
    const allowed = view.options?.counterTimer ? durationMs(view.options.counterTimer) : Infinity;
    const pause = Math.min(1000 + Math.random() * 1500, allowed / 2);
    const timer = setTimeout(() => send(moves[0]), pause);
    return () => clearTimeout(timer);
  }, [number]);

  return (
    <>
      <CardFace card={attack} />
      <Words
        title={t.value.attacked(driverName(view.seats, attacker), cardName(attack))}
        text={helpless ? t.value.cannotCounter : t.value.canCounter}
      />
      {!helpless && <Answers key={number} {...props} />}
    </>
  );
}

export function WaitPrompt({ view, card }: { view: View; card?: Card }) {
  const seat = view.decision?.seat ?? 0;
  const title = seat === view.mySeat ? "…" : t.value.thinking(driverName(view.seats, seat));
  const idle = view.mySeat === undefined ? t.value.spectating : "";
  return <Words title={title} text={card ? hint(card) : idle} />;
}

function Words({ title, text }: { title: string; text: string }) {
  return (
    <div class="words">
      <h2>{title}</h2>
      <p>{text}</p>
    </div>
  );
}

/** The first answer takes the focus, so that Enter confirms it. */
function Answers({ view, moves, send }: Props) {
  return (
    <div class="buttons answers">
      {moves.map((move, index) => (
        <button
          key={`${move.action}/${move.target}`}
          type="button"
          class={styleOf(move)}
          ref={index === 0 ? focusOnShow : undefined}
          aria-label={wordsFor(move, view)}
          data-car={move.target === undefined ? undefined : move.target + 1}
          onClick={() => send(move)}
        >
          <span>
            {move.target === undefined ? wordsFor(move, view) : driverName(view.seats, move.target)}
          </span>
        </button>
      ))}
    </div>
  );
}

function styleOf({ action, target }: Move): string {
  if (target !== undefined) return `target seat-${target}`;
  return action === Action.PLAY || action === Action.COUNTER ? "primary" : "";
}

function wordsFor({ action, card, target }: Move, view: View): string {
  if (action === Action.DISCARD) return t.value.discard;
  if (action === Action.COUNTER) return t.value.counter(cardName(card));
  if (action === Action.ACCEPT) return t.value.accept;
  return target === undefined ? t.value.play : t.value.attack(driverName(view.seats, target));
}

function hint(card: Card): string {
  const hints: Partial<Record<Card, string>> = t.value.hints;
  return hints[card] ?? t.value.distanceHint;
}
