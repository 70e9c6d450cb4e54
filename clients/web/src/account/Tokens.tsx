// Becoming a player who exists already: by a device's code or link, by a token, or as one kept here.
import { ErrorReason, type Player, reasonOf } from "grandprix-client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "../Dialog";
import { useTask } from "../hooks";
import { shownName } from "../names";
import { correctAddress, route } from "../route";
import { become, type Identity, identityOf, isToken, me, playersAs } from "../session";
import { words } from "../text/account";
import { deviceLabel } from "./device";

/** No code is longer, even with its dashes, and no token is as short. */
const LONGEST_CODE = 24;

export function deviceLink(device: string): string {
  return new URL(`#account&${new URLSearchParams({ device })}`, location.href).href;
}

function codeIn(link: string): string | null {
  return new URLSearchParams(link.split("#")[1]).get("device");
}

async function redeem(code: string, signal: AbortSignal) {
  const request = { code, label: deviceLabel };
  become(identityOf(await playersAs("").redeemDeviceCode(request, { signal })));
}

async function ownerOf(token: string, signal: AbortSignal): Promise<Identity> {
  if (!isToken(token)) throw new Error(words.value.badToken);
  try {
    return identityOf({ ...(await playersAs(token).getPlayer({}, { signal })), token });
  } catch (error) {
    // Said in other words, or it would be taken for a refusal of the page's own token.
    throw reasonOf(error) === ErrorReason.TOKEN_INVALID ? new Error(words.value.badToken) : error;
  }
}

/** This device gets a token of its own, so that signing out here leaves the one given valid. */
async function adopt(given: Identity, signal: AbortSignal) {
  const { token } = await playersAs(given.token).createToken({ label: deviceLabel }, { signal });
  become({ ...given, token });
}

/** If it fails, the token stays in the list of devices, to be removed from there. */
export async function revoke(token: string) {
  const [players, signal] = [playersAs(token), AbortSignal.timeout(10_000)];
  try {
    const { tokens } = await players.listTokens({}, { signal });
    const tokenId = tokens.find((each) => each.current)?.tokenId;
    await players.revokeToken({ tokenId }, { signal });
  } catch (error) {
    console.warn("A token may not have been revoked.", error);
  }
}

export function EnterCode({
  onClose,
  footer,
}: {
  onClose: () => void;
  footer?: ComponentChildren;
}) {
  async function enter({ pasted = "" }: Record<string, string>, signal: AbortSignal) {
    const text = (codeIn(pasted) ?? pasted).trim();
    if (text.length <= LONGEST_CODE) await redeem(text, signal);
    else await adopt(await ownerOf(text, signal), signal);
  }
  const w = words.value;
  return (
    <Dialog title={w.enterCode} action={w.drive} onSubmit={enter} onClose={onClose} footer={footer}>
      <p class="muted">{w.codeNote}</p>
      <label>
        {w.codeOrToken}
        <input name="pasted" required autocomplete="off" autocapitalize="none" spellcheck={false} />
      </label>
    </Dialog>
  );
}

/** Anyone can send a link, so it changes nothing until its reader agrees. */
export function OpenedLink() {
  const [offer, setOffer] = useState<{ code: string; player?: Player }>();
  useTask(
    async (signal) => {
      const code = codeIn(location.hash);
      if (code === null) return;
      correctAddress("#account");
      const { player } = await playersAs("").redeemDeviceCode({ code, preview: true }, { signal });
      setOffer({ code, player });
    },
    [route.value],
  );
  if (!offer?.player) return null;
  const drive = (signal: AbortSignal) => redeem(offer.code, signal);
  return <DriveAs driver={offer.player} drive={drive} onClose={() => setOffer(undefined)} />;
}

export function DriveAgain({ identity, onClose }: { identity: Identity; onClose: () => void }) {
  async function drive(signal: AbortSignal) {
    const owner = await ownerOf(identity.token, signal).catch((error) => {
      if (reasonOf(error) !== ErrorReason.PLAYER_SUSPENDED) throw error;
      return identity; // They may still take their data, or delete their driver.
    });
    become(owner);
  }
  return <DriveAs driver={identity} drive={drive} onClose={onClose} />;
}

interface Offer {
  driver: Player | Identity;
  drive: (signal: AbortSignal) => Promise<void>;
  onClose: () => void;
}

function DriveAs({ driver, drive, onClose }: Offer) {
  const [replaced] = useState(me.value?.playerId === driver.playerId ? undefined : me.value);
  const w = words.value;
  return (
    <Dialog
      title={w.driveAs(shownName({ namesake: 0, ...driver }))}
      action={w.drive}
      onSubmit={(_, signal) => drive(signal)}
      onClose={onClose}
    >
      {replaced && <p class="muted">{w.staysHere(replaced.name)}</p>}
    </Dialog>
  );
}
