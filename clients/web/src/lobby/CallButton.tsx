// A button that makes one call as a player, however often it is pressed meanwhile.
import type { ComponentChildren } from "preact";
import { useCall } from "../hooks";
import { asPlayer } from "../SignIn";

interface Props {
  call: () => Promise<unknown>;
  onRefusal?: (error: unknown) => void;
  class?: string;
  children: ComponentChildren;
}

export function CallButton({ call, onRefusal, ...rest }: Props) {
  const { busy, run } = useCall(onRefusal);
  // Not `disabled`, which would drop the keyboard's focus.
  const press = () => run(() => asPlayer(call));
  return <button type="button" aria-disabled={busy} onClick={press} {...rest} />;
}
