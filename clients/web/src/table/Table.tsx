// One table, from its waiting room to its rematch.

import { Phase } from "grandprix-client";
import { useEffect } from "preact/hooks";
import { explain } from "../Notices";
import { linkTo, type Route } from "../route";
import { label, t } from "../text";
import { Race } from "./Race";
import { closeReason, useTable } from "./useTable";
import { WaitingRoom } from "./WaitingRoom";

export function Table(route: Route) {
  const { state, error } = useTable(route);

  const rematch = state?.view.rematchTableId;
  useEffect(() => {
    if (rematch) location.replace(linkTo({ table: rematch, code: route.code }));
  }, [rematch]);

  // So that a player waiting in another tab notices.
  const myMove = Boolean(state?.view.decision?.legalMoves.length);
  useEffect(() => {
    if (myMove) document.title = `${t.value.yourTurn} · Grand Prix`;
    return () => {
      document.title = "Grand Prix";
    };
  }, [myMove, t.value]);

  if (error !== undefined) return <Message text={explain(error)} />;
  if (!state) return <Message text={t.value.loading} />;
  switch (state.view.phase) {
    case Phase.WAITING:
      return <WaitingRoom view={state.view} code={route.code} />;
    case Phase.CANCELLED:
      return <Message text={label(t.value.closeReasons, closeReason(state) ?? 0)} />;
    default:
      return <Race {...state} />;
  }
}

function Message({ text }: { text: string }) {
  return (
    <main class="message">
      <p>{text}</p>
      <a class="button" href={linkTo({})}>
        {t.value.home}
      </a>
    </main>
  );
}
