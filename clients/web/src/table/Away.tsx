// The turn of a rival who has gone: the countdown to the claim, and the claim.
import { durationMs } from "@bufbuild/protobuf/wkt";
import type { View } from "grandprix-client";
import { useCall } from "../hooks";
import { api, reconnecting } from "../session";
import { driverName } from "../text";
import { words } from "../text/table";
import { Countdown, useTimeLeft } from "./Countdown";
import { Words } from "./Prompts";
import { useSettled } from "./presses";
import type { TableState } from "./useTable";

export function AwayPrompt({ view, clockOffset }: TableState) {
  const { decision, options, seats } = view;
  const left = useTimeLeft(decision?.claimableAt, clockOffset);
  const title = words.value.isAway(driverName(seats, decision?.seat ?? 0));
  if (left > 0 || reconnecting.value) {
    const total = options?.claimAfter ? durationMs(options.claimAfter) : left;
    return (
      <>
        <Countdown left={left} total={total} label={words.value.untilClaim} />
        <Words title={title} text={words.value.claimSoon} />
      </>
    );
  }
  if (view.mySeat === undefined) return <Words title={title} text="" />;
  return (
    <>
      <Words title={title} text={words.value.claimNow} />
      <Claim view={view} />
    </>
  );
}

function Claim({ view: { tableId, decision, seats, mySeat } }: { view: View }) {
  const { busy, run } = useCall();
  const settled = useSettled();
  const wins = seats.every((seat, index) =>
    index === mySeat ? !seat.retired : seat.retired || index === decision?.seat,
  );
  return (
    <div class="buttons answers">
      <button
        type="button"
        class="primary"
        disabled={busy || !settled}
        onClick={() => run(() => api.game.claimTimeout({ tableId, decision: decision?.number }))}
      >
        {wins ? words.value.claimWin : words.value.claimSeat}
      </button>
    </div>
  );
}
