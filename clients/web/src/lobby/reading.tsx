// Ways to read from the server that the lobby's screens share.
import { type Player, PlayerKind } from "grandprix-client";
import { useState } from "preact/hooks";
import { usePolled } from "../hooks";
import { api, me } from "../session";
import { words } from "../text/lobby";

/** The player at this page, with their rating. Undefined for a spectator. */
export function useMyself(): Player | undefined {
  const read = async (signal: AbortSignal) =>
    me.value && (await api.players.getPlayer({}, { signal })).player;
  const player = usePolled(read, []);
  return player?.playerId === me.value?.playerId ? player : undefined;
}

/** Whether an `admit` option lets that player in. A newcomer will register as a person. */
export function admits(admit: PlayerKind | undefined, player: Player | undefined): boolean {
  return !admit || admit === (player?.kind ?? PlayerKind.HUMAN);
}

interface PageRequest {
  pageSize: number;
  pageToken: string;
}

/** One page of a listing, kept fresh, with the buttons that turn it. `skipped` rows come before. */
export function usePages<T extends { nextPageToken: string }>(
  pageSize: number,
  read: (page: PageRequest, signal: AbortSignal) => Promise<T>,
) {
  const [wanted, setWanted] = useState<string[]>([]);
  const shown = usePolled(
    async (signal) => {
      const page = await read({ pageSize, pageToken: wanted.at(-1) ?? "" }, signal);
      return { page, tokens: wanted };
    },
    [wanted],
  );
  const { page, tokens = [] } = shown ?? {};
  const next = page?.nextPageToken;
  const turn = (text: string, to: string[] | undefined) => (
    <button type="button" data-twice aria-disabled={!to} onClick={() => to && setWanted(to)}>
      {text}
    </button>
  );
  const pager = (next || tokens.length > 0) && (
    <div class="pager">
      {turn(words.value.previous, tokens.length ? tokens.slice(0, -1) : undefined)}
      <span aria-live="polite">{words.value.page(tokens.length + 1)}</span>
      {turn(words.value.next, next ? [...tokens, next] : undefined)}
    </div>
  );
  return { page, skipped: tokens.length * pageSize, pager };
}
