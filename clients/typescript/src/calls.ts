// A function for each of a service's unary methods, made from its descriptor.
import {
  create,
  type DescMessage,
  type DescMethodUnary,
  type DescService,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";

export interface Cancellable {
  /** Aborting it rejects with Code.Canceled at once, and nothing more is sent. */
  signal?: AbortSignal;
}

type Unary<M> = M extends { methodKind: "unary" } ? M : never;
type Call<M> = M extends { input: infer I extends DescMessage; output: infer O extends DescMessage }
  ? (request: MessageInitShape<I>, options?: Cancellable) => Promise<MessageShape<O>>
  : never;
export type Calls<S extends DescService> = {
  [Name in keyof S["method"] as [Unary<S["method"][Name]>] extends [never] ? never : Name]: Call<
    S["method"][Name]
  >;
};

export type Send = (
  method: DescMethodUnary,
  request: MessageShape<DescMessage>,
  options: Cancellable,
) => Promise<unknown>;

export function callsOf<S extends DescService>(service: S, send: Send): Calls<S> {
  const unary = service.methods.filter((method) => method.methodKind === "unary");
  const calls = (unary as DescMethodUnary[]).map((method) => [
    method.localName,
    async (fields: Record<string, unknown>, options: Cancellable = {}) => {
      const request = checked(method.input, fields);
      // Every call is safe to repeat, by its nature or by its request id.
      if ("requestId" in request) request.requestId ||= newRequestId();
      return send(method, request, options);
    },
  ]);
  return Object.fromEntries(calls);
}

/** A copy that is known to encode: otherwise the mistake would pass for a network failure. */
export function checked<S extends DescMessage>(schema: S, fields: MessageInitShape<S>) {
  try {
    return fromBinary(schema, toBinary(schema, create(schema, fields)));
  } catch (error) {
    throw ConnectError.from(error, Code.InvalidArgument);
  }
}

// crypto.randomUUID would do, but a page served over plain HTTP doesn't have it.
function newRequestId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
