// Racing other people: a new table, a match with strangers, or a friend's code.
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { CounterAttack } from "grandprix-client";
import { useState } from "preact/hooks";
import { useCall } from "../hooks";
import { ByCode } from "../lobby/ByCode";
import { Choice } from "../lobby/Choice";
import { botDelay, claimAfter, DISTANCES } from "../lobby/options";
import { enter } from "../route";
import { asPlayer } from "../SignIn";
import { api } from "../session";
import { t } from "../text";

export function NewTable() {
  const [seats, setSeats] = useState(2);
  const [distanceKm, setDistanceKm] = useState(500);
  const [seconds, setSeconds] = useState(0);
  const [counterAttack, setCounterAttack] = useState(CounterAttack.ASK);
  const [unlisted, setUnlisted] = useState(false);
  const { busy, run } = useCall();

  const moveTimer = seconds ? durationFromMs(seconds * 1000) : undefined;
  // Friends may take their time. A stranger who walks away from an untimed race can be retired.
  const patience = moveTimer || unlisted ? { moveTimer } : { claimAfter };
  const options = { seats, distanceKm, counterAttack, ...patience };
  const create = () =>
    api.tables.createTable({ options: { ...options, unlisted, botDelay } }).then(enter);
  const findMatch = () => api.tables.findMatch({ options }).then(enter);

  return (
    <section class="panel stack">
      <h2>{t.value.withOthers}</h2>
      <div class="pair">
        <Choice
          legend={t.value.distance}
          options={DISTANCES}
          value={distanceKm}
          onChange={setDistanceKm}
        />
        <Choice legend={t.value.cars} options={[2, 3, 4]} value={seats} onChange={setSeats} />
      </div>
      <Choice
        legend={t.value.timer}
        options={{ 0: t.value.noTimer, 15: "15 s", 30: "30 s", 60: "60 s" }}
        value={seconds}
        onChange={setSeconds}
      />
      <Choice
        legend={t.value.counterAttack}
        options={t.value.counterAttacks}
        value={counterAttack}
        onChange={setCounterAttack}
      />
      <label class="check">
        <input type="checkbox" checked={unlisted} onChange={() => setUnlisted(!unlisted)} />
        {t.value.unlisted}
      </label>
      <div class="buttons">
        <button
          type="button"
          class="primary"
          disabled={busy}
          onClick={() => run(() => asPlayer(create))}
        >
          {t.value.createTable}
        </button>
        <button
          type="button"
          disabled={busy || unlisted}
          onClick={() => run(() => asPlayer(findMatch))}
        >
          {t.value.findMatch}
        </button>
      </div>
      <ByCode />
    </section>
  );
}
