// A field for whatever a friend sent: a code or a link, of a table or of a tournament.
import { ErrorReason, reasonOf } from "grandprix-client";
import { useState } from "preact/hooks";
import { useCall } from "../hooks";
import { explain } from "../Notices";
import { linkTo, routeOf } from "../route";
import { api } from "../session";
import { t } from "../text";
import { words } from "../text/lobby";

async function addressOf(text: string): Promise<string> {
  // A link may come with the rest of its message, or a full stop.
  const fragment = text.match(/#[\w%&=-]+/)?.[0] ?? "";
  const { table, replay, tournament, player, code } = routeOf(fragment);
  if (table || replay || tournament || player) {
    return linkTo({ table, replay, tournament, player, code });
  }
  const inviteCode = code || text.replace("#", "").trim();
  try {
    await api.tables.getTable({ inviteCode });
    return linkTo({ code: inviteCode });
  } catch (error) {
    if (reasonOf(error) !== ErrorReason.TABLE_NOT_FOUND) throw error;
  }
  const found = await api.tournaments.getTournament({ inviteCode });
  return linkTo({ tournament: found.tournament?.tournamentId, code: inviteCode });
}

export function ByCode() {
  const [text, setText] = useState("");
  const [error, setError] = useState<unknown>();
  const { busy, run } = useCall(setError);
  const unknown = [ErrorReason.TOURNAMENT_NOT_FOUND, ErrorReason.INVALID_FIELD];

  function submit(event: Event) {
    event.preventDefault();
    setError(undefined);
    run(async () => {
      location.hash = await addressOf(text);
    });
  }

  return (
    <form class="field-row" onSubmit={submit}>
      <label>
        {words.value.codeOrLink}
        <input
          required
          maxLength={2000}
          autocomplete="off"
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <button type="submit" aria-disabled={busy}>
        {t.value.find}
      </button>
      {error !== undefined && (
        <p class="refusal" role="alert">
          {unknown.includes(reasonOf(error)) ? words.value.unknownCode : explain(error)}
        </p>
      )}
    </form>
  );
}
