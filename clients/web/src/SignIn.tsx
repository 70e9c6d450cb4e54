// Asks for a name the first time that a call needs a player.
import { signal } from "@preact/signals";
import { ErrorReason } from "grandprix-client";
import { useRef, useState } from "preact/hooks";
import { reasonOf } from "./connection";
import { explain } from "./Notices";
import { me, register } from "./session";
import { t } from "./text";

const onClosed = signal<() => void>();

export function askName(): Promise<void> {
  return new Promise((resolve) => {
    onClosed.value = resolve;
  });
}

/** Makes the call as a player, unless a newcomer declines to give a name. */
export async function asPlayer(call: () => Promise<unknown>) {
  if (!me.value) await askName();
  if (me.value) await call();
}

export function SignIn() {
  return onClosed.value ? <NameDialog /> : null;
}

function showModal(dialog: HTMLElement | null) {
  // The ref is set before the element is in the document, and showModal needs it there.
  queueMicrotask(() => (dialog as HTMLDialogElement | null)?.showModal());
}

function NameDialog() {
  const form = useRef<HTMLFormElement>(null);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  const [needsKey, setNeedsKey] = useState(false);

  function close() {
    onClosed.value?.();
    onClosed.value = undefined;
  }

  async function submit(event: Event) {
    event.preventDefault();
    const fields = new FormData(form.current ?? undefined);
    setBusy(true);
    try {
      await register(String(fields.get("name")), String(fields.get("key") ?? ""));
      close();
    } catch (refusal) {
      if (reasonOf(refusal) === ErrorReason.REGISTRATION_CLOSED) setNeedsKey(true);
      setError(refusal);
      setBusy(false);
    }
  }

  return (
    <dialog class="panel" ref={showModal} onClose={close} aria-labelledby="sign-in">
      <form ref={form} onSubmit={submit}>
        <h2 id="sign-in">{t.value.whoDrives}</h2>
        {me.value && <p class="muted">{t.value.replacesDriver(me.value.name)}</p>}
        <label>
          {t.value.yourName}
          <input name="name" required autocomplete="nickname" />
        </label>
        {needsKey && (
          <label>
            {t.value.registrationKey}
            <input name="key" type="password" required />
          </label>
        )}
        {error !== undefined && (
          <p class="refusal" role="alert">
            {reasonOf(error) === ErrorReason.INVALID_FIELD ? t.value.badName : explain(error)}
          </p>
        )}
        <div class="buttons">
          <button type="submit" class="primary" disabled={busy}>
            {t.value.letsGo}
          </button>
          <button type="button" onClick={close}>
            {t.value.cancel}
          </button>
        </div>
      </form>
    </dialog>
  );
}
