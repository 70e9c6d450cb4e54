// The best players, and the remote bots that can be challenged.

import { type Player, PlayerKind } from "grandprix-client";
import { useState } from "preact/hooks";
import { useCall, usePolled } from "../hooks";
import { enter } from "../route";
import { asPlayer } from "../SignIn";
import { api } from "../session";
import { t } from "../text";
import { Choice } from "./Choice";
import { Listing } from "./Listing";

export function Leaderboard() {
  const [kind, setKind] = useState(PlayerKind.HUMAN);
  const best = usePolled((signal) => api.players.listLeaderboard({ kind }, { signal }), [kind]);
  const rows = best?.players.map((player, index) => (
    <li key={player.playerId}>
      <span class="place">{index + 1}</span>
      <div>
        <strong>{player.name}</strong>
        <small>{t.value.races(player.ratedRaces)}</small>
      </div>
      <b>{Math.round(player.rating)}</b>
    </li>
  ));
  return (
    <Listing title={t.value.leaderboard} empty={t.value.noLeaders} rows={rows}>
      <Choice legend={t.value.drivers} options={t.value.kinds} value={kind} onChange={setKind} />
    </Listing>
  );
}

export function OnlineBots() {
  const request = { kind: PlayerKind.BOT, online: true };
  const bots = usePolled((signal) => api.players.listPlayers(request, { signal }), []);
  const { busy, run } = useCall();

  async function challenge({ playerId }: Player) {
    enter(await api.tables.createTable({ options: { distanceKm: 500 }, invitees: [playerId] }));
  }

  const rows = bots?.players.map((bot) => (
    <li key={bot.playerId}>
      <div>
        <strong>{bot.name}</strong>
        <small>{`${Math.round(bot.rating)} · ${t.value.races(bot.ratedRaces)}`}</small>
      </div>
      <button
        type="button"
        disabled={busy}
        onClick={() => run(() => asPlayer(() => challenge(bot)))}
      >
        {t.value.challenge}
      </button>
    </li>
  ));
  return <Listing title={t.value.onlineBots} empty={t.value.noOnlineBots} rows={rows} />;
}
