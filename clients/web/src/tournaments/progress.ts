// How far a tournament has come, in words.
import { timestampDate } from "@bufbuild/protobuf/wkt";
import { Phase, type Tournament } from "grandprix-client";
import { language } from "../text";
import { words } from "../text/tournaments";

export function progress({ phase, round, options, nextRoundAt, heldBy }: Tournament): string {
  const w = words.value;
  if (phase === Phase.FINISHED) return w.finished;
  if (phase === Phase.CANCELLED) return w.cancelled;
  if (heldBy) return w.held;
  const due = nextRoundAt && when(timestampDate(nextRoundAt));
  if (phase === Phase.WAITING) return due ? w.startsAt(due) : w.notStarted;
  const rounds = options?.rounds ?? 0;
  return due ? w.nextRound(round + 1, rounds, due) : w.round(round, rounds);
}

// A time of day, not a countdown: it stays right on a device whose clock is wrong.
function when(date: Date): string {
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(language.value, {
    dateStyle: today ? undefined : "medium",
    timeStyle: date.getSeconds() ? "medium" : "short",
  });
}

export function isOver({ phase }: Tournament): boolean {
  return phase === Phase.FINISHED || phase === Phase.CANCELLED;
}

export function takesEntrants({ phase, round, options }: Tournament): boolean {
  return phase === Phase.WAITING || (phase === Phase.RACING && 2 * round < (options?.rounds ?? 0));
}
