// Players in lists, and the challenge that leads from there to a race.
import { type Player, PlayerKind } from "grandprix-client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { usePolled } from "../hooks";
import { CallButton } from "../lobby/CallButton";
import { facts, Listing } from "../lobby/Listing";
import { claimAfter } from "../lobby/options";
import { enter, linkTo } from "../route";
import { api, me } from "../session";
import { t } from "../text";
import { words } from "../text/players";

export function PlayerLink({ playerId, name }: { playerId: string; name: string }) {
  return (
    <span class="player">
      <a href={linkTo({ player: playerId })}>
        <strong>{name}</strong>
      </a>
      {playerId === me.value?.playerId && <span class="tag">{t.value.you}</span>}
    </span>
  );
}

export function PlayerRow(props: { player: Player; place?: number; children?: ComponentChildren }) {
  const { playerId, name, ratedRaces, rating, online } = props.player;
  return (
    <li aria-current={playerId === me.value?.playerId || undefined}>
      {props.place !== undefined && <span class="place">{props.place || "–"}</span>}
      <div>
        <PlayerLink playerId={playerId} name={name} />
        <small>{facts(words.value.ratedRaces(ratedRaces), online && words.value.online)}</small>
      </div>
      <b title={words.value.rating}>{Math.round(rating)}</b>
      {props.children}
    </li>
  );
}

export function Challenge({ player, class: style }: { player: Player; class?: string }) {
  if (player.deleted || player.playerId === me.value?.playerId) return null;
  const options = { distanceKm: 500, invitedOnly: true, claimAfter };
  const invite = () => api.tables.createTable({ options, invitees: [player.playerId] }).then(enter);
  return (
    <CallButton class={style} call={invite}>
      {t.value.challenge}
    </CallButton>
  );
}

function rivalRow(player: Player) {
  return (
    <PlayerRow key={player.playerId} player={player}>
      <Challenge player={player} />
    </PlayerRow>
  );
}

export function OnlineBots() {
  const request = { kind: PlayerKind.BOT, online: true };
  const bots = usePolled((signal) => api.players.listPlayers(request, { signal }), []);
  const rows = bots?.players.map(rivalRow);
  return <Listing title={t.value.onlineBots} empty={t.value.noOnlineBots} rows={rows} />;
}

export function FindPlayer() {
  const [typed, setTyped] = useState("");
  const namePrefix = typed.trim();
  const request = { namePrefix, online: !namePrefix, pageSize: 10 };
  const found = usePolled((signal) => api.players.listPlayers(request, { signal }), [namePrefix]);
  const w = words.value;
  const others = found?.players.filter(
    (player) => namePrefix || player.playerId !== me.value?.playerId,
  );
  return (
    <Listing
      title={w.find}
      empty={namePrefix ? w.nobody : w.nobodyOnline}
      rows={others?.map(rivalRow)}
    >
      <label>
        {w.nameStarts}
        <input
          type="search"
          maxLength={32}
          autocomplete="off"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
    </Listing>
  );
}
