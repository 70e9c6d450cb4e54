// The time left until a deadline, by the server's clock.
import { durationMs, type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import { DecisionKind } from "grandprix-client";
import { useEffect, useState } from "preact/hooks";
import { reconnecting } from "../session";
import { language, t } from "../text";
import { words } from "../text/table";
import type { TableState } from "./useTable";

/** An untimed turn's deadline is the server's idle limit, worth showing only when it is near. */
const IDLE_WARNING_MS = 60_000;

/** Milliseconds until then, kept up to date. */
export function useTimeLeft(deadline: Timestamp | undefined, clockOffset: number): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 250);
    return () => clearInterval(timer);
  }, []);
  return deadline ? timestampMs(deadline) - Date.now() - clockOffset : Infinity;
}

export function DecisionClock({ view: { decision, options }, clockOffset }: TableState) {
  const left = useTimeLeft(decision?.deadline, clockOffset);
  const timer =
    decision?.kind === DecisionKind.COUNTER ? options?.counterTimer : options?.moveTimer;
  if (!timer && left > IDLE_WARNING_MS) return null;
  const total = timer ? durationMs(timer) : IDLE_WARNING_MS;
  return <Countdown left={left} total={total} label={t.value.timeLeft} />;
}

export function Countdown({ left, total, label }: { left: number; total: number; label: string }) {
  // An outage moves the deadline, and only the server can say that time has run out.
  if (reconnecting.value || left <= 0) {
    return (
      <div class="countdown unknown" role="timer" aria-label={words.value.clockUnknown}>
        <span>…</span>
      </div>
    );
  }
  const seconds = Math.ceil(left / 1000);
  return (
    <div
      class={`countdown ${left < 5000 ? "urgent" : ""}`}
      style={{ "--share": Math.min(1, left / total) }}
      role="timer"
      aria-live="off"
      aria-label={label}
    >
      <span>{seconds < 100 ? seconds : roughly(seconds)}</span>
    </div>
  );
}

export function roughly(seconds: number): string {
  if (seconds < 100) return `${seconds} s`;
  if (seconds < 6000) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)} h`;
  const days = Math.floor(seconds / 86_400);
  return days.toLocaleString(language.value, { style: "unit", unit: "day", unitDisplay: "narrow" });
}
