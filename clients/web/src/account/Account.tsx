// The account page: who drives on this device, and on which others.

import { ErrorReason, reasonOf } from "grandprix-client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "../Dialog";
import { shownName } from "../names";
import { askName, takesNewcomers } from "../SignIn";
import { forget, type Identity, me, others, playersAs, refusal, refused, rename } from "../session";
import { Privacy } from "../talk/Privacy";
import { t } from "../text";
import { words } from "../text/account";
import { Copyable } from "./Copyable";
import { Devices } from "./Devices";
import { myself } from "./myself";
import { ProviderButton, signedIn } from "./Provider";
import { DriveAgain, EnterCode, OpenedLink, revoke } from "./Tokens";

interface About {
  identity: Identity;
  onClose: () => void;
}

export function AccountLink() {
  return (
    <a class="whoami" href="#account" title={words.value.account}>
      {(myself.value && shownName(myself.value)) ?? me.value?.name ?? words.value.account}
    </a>
  );
}

export function Account() {
  // Dialogs are kept here, since they must outlast the player whom they are about.
  const [dialog, setDialog] = useState<ComponentChildren>();
  const onClose = () => setDialog(undefined);
  const opens = (text: string, content: ComponentChildren) => (
    <button type="button" onClick={() => setDialog(content)}>
      {text}
    </button>
  );
  const [w, identity, lost] = [words.value, me.value, refused.value];

  return (
    <main class="account">
      <h1>{w.account}</h1>
      <section class="panel stack">
        <h2>{w.yourDriver}</h2>
        {identity && (
          <>
            <div class="named">
              <strong>{myself.value ? shownName(myself.value) : identity.name}</strong>
              {opens(w.rename, <Rename identity={identity} onClose={onClose} />)}
            </div>
            <Copyable label={w.yourId} text={identity.playerId} />
            <small>{w.idUse}</small>
            {signedIn.value === identity.token ? <p>{w.linked}</p> : <ProviderButton link />}
          </>
        )}
        {lost && refusal.value && <p>{w.refusals[refusal.value]}</p>}
        {lost &&
          refusal.value === "unknown" &&
          opens(w.forget, <SignOut identity={lost} onClose={onClose} />)}
        {lost && refusal.value && refusal.value !== "unknown" && (
          <button type="button" onClick={() => forget(lost)}>
            {w.forget}
          </button>
        )}
        {!identity && !lost && <p class="muted">{w.noDriver}</p>}
      </section>

      {identity && <Devices key={identity.token} />}
      <Privacy signedIn={Boolean(identity)} />

      <section class="panel stack">
        <h2>{identity ? w.anotherDriver : w.getIn}</h2>
        {others.value.map((other) => (
          <div class="named" key={other.token}>
            <strong>{other.name}</strong>
            {opens(w.drive, <DriveAgain identity={other} onClose={onClose} />)}
            {opens(w.forget, <SignOut identity={other} onClose={onClose} />)}
          </div>
        ))}
        <ProviderButton />
        <div class="buttons">
          {takesNewcomers && (
            <button type="button" onClick={askName}>
              {w.newDriver}
            </button>
          )}
          {opens(w.enterCode, <EnterCode onClose={onClose} />)}
        </div>
      </section>

      {identity && (
        <section class="panel stack">
          <h2>{w.leaving}</h2>
          <div class="buttons">
            {opens(w.signOut, <SignOut identity={identity} onClose={onClose} />)}
            {opens(w.delete, <Delete identity={identity} onClose={onClose} />)}
          </div>
        </section>
      )}
      {dialog}
      <OpenedLink />
    </main>
  );
}

function Rename({ identity, onClose }: About) {
  // With their own token: another tab may change the page's player while this dialog is open.
  async function submit({ name }: Record<string, string>, signal: AbortSignal) {
    const { player } = await playersAs(identity.token).updatePlayer({ name }, { signal });
    if (player) rename(player);
  }
  return (
    <Dialog
      title={words.value.rename}
      action={words.value.rename}
      errors={{ [ErrorReason.INVALID_FIELD]: t.value.badName }}
      onSubmit={submit}
      onClose={onClose}
    >
      <label>
        {t.value.yourName}
        <input name="name" required autocomplete="nickname" defaultValue={identity.name} />
      </label>
      <p class="muted">{words.value.renameNote}</p>
    </Dialog>
  );
}

function SignOut({ identity, onClose }: About) {
  // On a shared computer, this must work with the server down.
  async function signOut() {
    forget(identity);
    revoke(identity.token);
  }
  return (
    <Dialog
      grave
      title={words.value.signOutTitle(identity.name)}
      action={words.value.signOut}
      onSubmit={signOut}
      onClose={onClose}
    >
      <p>{words.value.signOutNote}</p>
    </Dialog>
  );
}

function Delete({ identity, onClose }: About) {
  async function erase(_: unknown, signal: AbortSignal) {
    const players = playersAs(identity.token);
    // The token is good now, so a refusal of it next is the repeat of a deletion that worked.
    await players.getPlayer({}, { signal }).catch((error) => {
      if (reasonOf(error) !== ErrorReason.PLAYER_SUSPENDED) throw error;
    });
    await players.deletePlayer({}, { signal }).catch((error) => {
      if (reasonOf(error) !== ErrorReason.TOKEN_INVALID) throw error;
    });
    forget(identity);
  }
  return (
    <Dialog
      grave
      title={words.value.deleteTitle(identity.name)}
      action={words.value.delete}
      onSubmit={erase}
      onClose={onClose}
    >
      <p>{words.value.deleteNote}</p>
    </Dialog>
  );
}
