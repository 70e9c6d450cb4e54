// What the page says when something goes wrong.
import { ConnectError } from "@connectrpc/connect";
import { signal } from "@preact/signals";
import { ErrorReason } from "grandprix-client";
import { reasonOf } from "./connection";
import { forgetMe, reconnecting, serverUrl } from "./session";
import { t } from "./text";

const problem = signal<unknown>();

/** Our own words for the refusals that a player can meet, and the server's for the rest. */
export function explain(error: unknown): string {
  const ours: Partial<Record<ErrorReason, string>> = t.value.errors;
  return ours[reasonOf(error)] ?? ConnectError.from(error).rawMessage;
}

export function report(error: unknown) {
  if (reasonOf(error) === ErrorReason.TOKEN_INVALID) forgetMe();
  problem.value = error;
}

export function dismiss() {
  problem.value = undefined;
}

export function Notices() {
  return (
    <div class="notices">
      <div role="status">
        {reconnecting.value && <p class="notice reconnecting">{t.value.reconnecting(serverUrl)}</p>}
      </div>
      {problem.value !== undefined && (
        <p class="notice" role="alert">
          {explain(problem.value)}
          <button type="button" onClick={dismiss}>
            {t.value.close}
          </button>
        </p>
      )}
    </div>
  );
}
