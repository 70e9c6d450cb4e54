// The time left for the open decision, by the server's clock.
import { durationMs, timestampMs } from "@bufbuild/protobuf/wkt";
import type { View } from "grandprix-client";
import { DecisionKind } from "grandprix-client";
import { useEffect, useState } from "preact/hooks";
import { t } from "../text";

/** An untimed turn's deadline is the server's idle limit, worth showing only when it is near. */
const IDLE_WARNING_MS = 60_000;

export function Countdown({ view, clockOffset }: { view: View; clockOffset: number }) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 250);
    return () => clearInterval(timer);
  }, []);

  const { decision, options } = view;
  if (!decision?.deadline) return null;
  const left = Math.max(0, timestampMs(decision.deadline) - Date.now() - clockOffset);
  const timer = decision.kind === DecisionKind.COUNTER ? options?.counterTimer : options?.moveTimer;
  if (!timer && left > IDLE_WARNING_MS) return null;

  const share = Math.min(1, left / (timer ? durationMs(timer) : IDLE_WARNING_MS));
  return (
    <div
      class={`countdown ${left < 5000 ? "urgent" : ""}`}
      style={{ "--share": share }}
      role="timer"
    >
      <span title={t.value.timeLeft}>{roughly(Math.ceil(left / 1000))}</span>
    </div>
  );
}

function roughly(seconds: number): string {
  if (seconds < 100) return `${seconds}`;
  return seconds < 6000 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}
