// The end of a race: the podium and the offer of a rematch.

import type { Result, Standing, View } from "grandprix-client";
import { CarPicture } from "../art/Car";
import { focusOnShow, useCall } from "../hooks";
import { goHome, linkTo } from "../route";
import { api } from "../session";
import { driverName, label, t } from "../text";
import { closeReason, type TableState } from "./useTable";

export function Ranking(props: TableState & { result: Result }) {
  const { view, result } = props;
  const closed = closeReason(props);
  return (
    <section class="dock ranking" aria-label={t.value.ranking}>
      <div class="verdict">
        {/* Focus comes here, not to a button that a last Enter would press by accident. */}
        <h1 tabIndex={-1} ref={focusOnShow}>
          {headline(view, result)}
        </h1>
        <p class="muted">{label(t.value.finishReasons, result.reason)}</p>
        {closed !== undefined && <p role="status">{label(t.value.closeReasons, closed)}</p>}
        {!view.closed && view.mySeat !== undefined ? (
          <Rematch tableId={view.tableId} accepted={view.seats[view.mySeat]?.wantsRematch} />
        ) : (
          <a class="button" href={linkTo({})}>
            {t.value.home}
          </a>
        )}
      </div>
      <ol class="podium">
        {result.standings.map((standing) => (
          <Step key={standing.seat} view={view} standing={standing} />
        ))}
      </ol>
    </section>
  );
}

function headline(view: View, { standings }: Result): string {
  const [winner, second] = standings;
  if (!winner || second?.rank === 1) return t.value.tie;
  if (winner.seat === view.mySeat) return t.value.youWin;
  return t.value.wins(driverName(view.seats, winner.seat));
}

function Step({ view, standing }: { view: View; standing: Standing }) {
  const { seat, rank, km, ratingBefore, ratingAfter } = standing;
  const driver = view.seats[seat];
  const gain = Math.round(ratingAfter ?? 0) - Math.round(ratingBefore ?? 0);
  return (
    <li class={`seat-${seat} rank-${rank}`}>
      {driver?.wantsRematch && !driver.botLevel && !view.closed && (
        <span class="chip good">{t.value.ready}</span>
      )}
      <strong>{driverName(view.seats, seat)}</strong>
      <CarPicture />
      <div class="step">
        <b>{rank}</b>
        <span>{driver?.retired ? t.value.retired : `${km} km`}</span>
        {ratingAfter !== undefined && (
          <small>{`${Math.round(ratingAfter)} (${gain < 0 ? "−" : "+"}${Math.abs(gain)})`}</small>
        )}
      </div>
    </li>
  );
}

function Rematch({ tableId, accepted }: { tableId: string; accepted?: boolean }) {
  const { busy, run } = useCall();
  const answer = (accept: boolean) => api.tables.answerRematch({ tableId, accept });
  return (
    <div class="buttons">
      <button
        type="button"
        class="primary"
        disabled={busy || accepted}
        onClick={() => run(() => answer(true))}
      >
        {accepted ? t.value.awaitingRematch : t.value.rematch}
      </button>
      <button type="button" disabled={busy} onClick={() => run(() => answer(false).then(goHome))}>
        {t.value.noRematch}
      </button>
    </div>
  );
}
