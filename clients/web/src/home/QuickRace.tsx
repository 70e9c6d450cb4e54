// A race against built-in bots, in one call.

import { BotLevel } from "grandprix-client";
import { useState } from "preact/hooks";
import { useCall } from "../hooks";
import { Choice } from "../lobby/Choice";
import { botDelay, DISTANCES } from "../lobby/options";
import { enter } from "../route";
import { asPlayer } from "../SignIn";
import { api } from "../session";
import { t } from "../text";

export function QuickRace() {
  const [level, setLevel] = useState(BotLevel.BEGINNER);
  const [distanceKm, setDistanceKm] = useState(500);
  const [rivals, setRivals] = useState(1);
  const { busy, run } = useCall();

  async function start() {
    const options = { seats: rivals + 1, distanceKm, botDelay };
    enter(await api.tables.createTable({ options, bots: Array(rivals).fill(level) }));
  }

  return (
    <section class="quick" aria-label={t.value.quickRace}>
      <Choice legend={t.value.level} options={t.value.levels} value={level} onChange={setLevel} />
      <div class="pair">
        <Choice
          legend={t.value.distance}
          options={DISTANCES}
          value={distanceKm}
          onChange={setDistanceKm}
        />
        <Choice legend={t.value.rivals} options={[1, 2, 3]} value={rivals} onChange={setRivals} />
      </div>
      <button
        type="button"
        class="primary big"
        disabled={busy}
        onClick={() => run(() => asPlayer(start))}
      >
        {t.value.raceNow}
      </button>
    </section>
  );
}
