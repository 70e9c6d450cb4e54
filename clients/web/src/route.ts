// Where the page is: home, #table=ID, #replay=ID or #code=INVITE. A fragment never reaches a
// server's logs.
import { signal } from "@preact/signals";
import type { View } from "grandprix-client";

export interface Route {
  table: string;
  replay: string;
  code: string;
  account?: boolean;
}

function current(): Route {
  const fragment = new URLSearchParams(location.hash.slice(1));
  return {
    table: fragment.get("table") ?? "",
    replay: fragment.get("replay") ?? "",
    code: fragment.get("code") ?? "",
    account: fragment.has("account"),
  };
}

export const route = signal(current());
addEventListener("hashchange", () => {
  route.value = current();
});

export function linkTo(to: Partial<Route>): string {
  return `#${new URLSearchParams(Object.entries(to).filter(([, value]) => value) as string[][])}`;
}

/** Goes to the table that a call answered with. */
export function enter({ view }: { view?: View | undefined }) {
  location.hash = linkTo({ table: view?.tableId });
}

export function goHome() {
  location.hash = "";
}
