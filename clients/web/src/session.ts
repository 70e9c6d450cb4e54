// The one server that this page talks to, and who is playing on it.
import { signal } from "@preact/signals";
import { connect } from "./connection";
import { load, save } from "./storage";

// Fixed when the page is built. Were it read from the address bar, a crafted invite link could
// have the stored token sent anywhere.
declare const SERVER_URL: string;
export const serverUrl = SERVER_URL;

interface Identity {
  playerId: string;
  name: string;
  token: string;
}

// By server, since pages built for different servers may take turns at one origin.
const STORAGE_KEY = `grandprix:player:${serverUrl}`;

function storedIdentity(): Identity | undefined {
  try {
    const stored = JSON.parse(load(STORAGE_KEY));
    return typeof stored.token === "string" ? stored : undefined;
  } catch {
    return undefined;
  }
}

export const me = signal(storedIdentity());
export const reconnecting = signal(false);

// Another tab registered, or forgot its player.
addEventListener("storage", (event) => {
  if (event.key === STORAGE_KEY) me.value = storedIdentity();
});

export const api = connect({
  baseUrl: serverUrl,
  token: () => me.peek()?.token,
  onReconnecting: (value) => {
    reconnecting.value = value;
  },
});

export async function register(name: string, registrationKey: string) {
  const { player, token } = await api.players.register({ name, registrationKey });
  me.value = { playerId: player?.playerId ?? "", name: player?.name ?? name, token };
  save(STORAGE_KEY, JSON.stringify(me.value));
}

export function forgetMe() {
  me.value = undefined;
  save(STORAGE_KEY, "");
}
