// The race screen: the circuit, the drivers, the log, and the hand or the ranking.

import { DecisionKind, type View } from "grandprix-client";
import { useState } from "preact/hooks";
import { CardBack, CardFace } from "../art/Card";
import { useCall } from "../hooks";
import { RulesButton } from "../Rules";
import { api } from "../session";
import { cardName, driverName, t } from "../text";
import { Drivers } from "./Drivers";
import { Hand } from "./Hand";
import { Log, narrate } from "./Log";
import { lapseWarning } from "./lapses";
import { Ranking } from "./Ranking";
import { Stage } from "./Stage";
import type { TableState } from "./useTable";

export function Race({ code, ...state }: TableState & { code: string }) {
  const { view, events } = state;
  // On a small screen, the log takes the circuit's place when it is asked for.
  const [logOpen, setLogOpen] = useState(false);
  const myCar = view.mySeat === undefined ? undefined : view.seats[view.mySeat];
  return (
    <main class={`race ${view.result ? "over" : ""}`} data-seq={view.seq}>
      <Stage view={view} events={events}>
        {!view.result && <News {...state} />}
      </Stage>
      {view.result ? <Ranking {...state} result={view.result} code={code} /> : <Hand {...state} />}
      <div class="tools">
        <button
          type="button"
          class="log-button"
          aria-label={t.value.log}
          aria-expanded={logOpen}
          data-twice
          onClick={() => setLogOpen(!logOpen)}
        >
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d={logOpen ? "M2 2l12 12M14 2 2 14" : "M1 3h14M1 8h14M1 13h14"} />
          </svg>
        </button>
        <RulesButton brief reminder={question(view)} />
      </div>
      <div class="boards">
        <Drivers view={view} />
        <div class={`panel side ${logOpen ? "open" : ""}`}>
          <Log {...state} />
          <footer>
            <Piles view={view} />
            {myCar && !myCar.retired && !view.result && <Resign tableId={view.tableId} />}
          </footer>
        </div>
      </div>
    </main>
  );
}

/** What the player is being asked, if anything. */
function question({ decision, seats }: View): string | undefined {
  if (!decision?.legalMoves.length) return undefined;
  if (decision.kind !== DecisionKind.COUNTER) return t.value.yourTurn;
  return t.value.attacked(driverName(seats, decision.attacker ?? 0), cardName(decision.attack));
}

/** A warning, or else the log's latest line for screens that don't show the log. */
function News(state: TableState) {
  const warning = lapseWarning(state);
  const latest = state.events.findLast((event) => narrate(event, state.view));
  return (
    <div class="news">
      <div role="status">{warning && <p class="warning">{warning}</p>}</div>
      {!warning && latest && (
        <p class="latest" aria-hidden="true">
          {narrate(latest, state.view)}
        </p>
      )}
    </div>
  );
}

function Piles({ view }: { view: View }) {
  const top = view.discards.at(-1);
  return (
    <>
      <div class="pile">
        {view.deckSize ? <CardBack /> : <span class="card empty" />}
        <p>
          <b>{view.deckSize}</b> {t.value.deck}
        </p>
      </div>
      <div class="pile">
        {top ? <CardFace card={top} /> : <span class="card empty" />}
        <p>
          <b>{view.discards.length}</b> {t.value.discards}
        </p>
      </div>
    </>
  );
}

function Resign({ tableId }: { tableId: string }) {
  const { busy, run } = useCall();
  const resign = () => confirm(t.value.confirmResign) && run(() => api.game.resign({ tableId }));
  return (
    <button type="button" class="quiet" disabled={busy} onClick={resign}>
      {t.value.resign}
    </button>
  );
}
