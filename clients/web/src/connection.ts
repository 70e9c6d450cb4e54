// All that a front-end needs to stay connected: the token, request ids, retries, the heartbeat
// watchdog and resuming. It imports only Connect and the generated stubs, so copy it as it is.
import { durationMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ErrorReason, GameService, PlayerService, TableService } from "grandprix-client";
import {
  ErrorInfoSchema,
  RetryInfoSchema,
} from "../../typescript/src/gen/google/rpc/error_details_pb";

/** The server speaks at least every 15 s, so two missed heartbeats mean a dead connection. */
const STREAM_SILENCE_MS = 35_000;
/** For one attempt at a unary call. Raise it if you long-poll with ListEvents. */
const CALL_TIMEOUT_MS = 10_000;
const LONGEST_PAUSE_MS = 5_000;
/** The call may or may not have happened. Unknown is how Connect reports a network failure. */
const UNSETTLED = [
  Code.Unknown,
  Code.Unavailable,
  Code.DeadlineExceeded,
  Code.Canceled,
  Code.Internal,
];

export interface ConnectionOptions {
  baseUrl: string;
  /** Read at each attempt. Without a token, the caller is a spectator. */
  token: () => string | undefined;
  /** Told whether any call or stream is waiting to get through. */
  onReconnecting: (reconnecting: boolean) => void;
}

export function connect({ baseUrl, token, onReconnecting }: ConnectionOptions) {
  let struggling = 0;

  /** One call's run of failures. */
  function backoff(signal: AbortSignal, worthRetrying: (error: ConnectError) => boolean) {
    let failures = 0;
    return {
      /** Waits until the next attempt is due, or throws if another would be no use. */
      async after(error: unknown) {
        const failure = ConnectError.from(error);
        const asked = retryDelayMs(failure);
        const retry = worthRetrying(failure) || (asked !== undefined && asked <= LONGEST_PAUSE_MS);
        if (!retry || signal.aborted) throw error;
        // The jitter keeps a restarted server from getting all its clients back in one instant.
        const ceiling = Math.min(LONGEST_PAUSE_MS, 250 * 2 ** failures);
        const pause = (asked ?? 0) + ceiling * (0.5 + Math.random() / 2);
        if (failures++ === 0) onReconnecting(++struggling > 0);
        await new Promise((resolve) => setTimeout(resolve, pause));
      },
      reset() {
        if (failures > 0) onReconnecting(--struggling > 0);
        failures = 0;
      },
    };
  }

  // Every unary call is safe to repeat, by its nature or by its request id.
  const retry: Interceptor = (next) => async (request) => {
    if (request.stream) return next(request);
    if ("requestId" in request.message) request.message.requestId ||= newRequestId();
    let faults = 0; // A fault in the server may well happen every time.
    const pauses = backoff(request.signal, ({ code }) =>
      code === Code.Internal ? ++faults <= 3 : UNSETTLED.includes(code),
    );
    try {
      for (;;) {
        try {
          const signal = AbortSignal.any([request.signal, AbortSignal.timeout(CALL_TIMEOUT_MS)]);
          return await next({ ...request, signal });
        } catch (error) {
          await pauses.after(error);
        }
      }
    } finally {
      pauses.reset();
    }
  };

  const authorize: Interceptor = (next) => (request) => {
    const bearer = token();
    if (bearer) request.header.set("authorization", `Bearer ${bearer}`);
    return next(request);
  };

  // In binary, a field or an enum value from a newer server is kept rather than dropped.
  const interceptors = [retry, authorize];
  const transport = createConnectTransport({ baseUrl, interceptors, useBinaryFormat: true });
  const players = createClient(PlayerService, transport);
  const tables = createClient(TableService, transport);
  const game = createClient(GameService, transport);

  /** Opens a stream again whenever it breaks or falls silent, until it ends OK. */
  async function* keepOpen<T>(open: (signal: AbortSignal) => AsyncIterable<T>, stop: AbortSignal) {
    // Without a reason, the error came from something between us and the server.
    const pauses = backoff(stop, (error) => UNSETTLED.includes(error.code) || !reasonOf(error));
    let watchdog: number | undefined;
    try {
      for (;;) {
        const silence = new AbortController();
        const rearm = () => {
          clearTimeout(watchdog);
          watchdog = setTimeout(() => silence.abort(), STREAM_SILENCE_MS);
        };
        try {
          rearm();
          for await (const message of open(AbortSignal.any([stop, silence.signal]))) {
            rearm();
            pauses.reset();
            yield message;
          }
          return;
        } catch (error) {
          await pauses.after(error);
        }
      }
    } finally {
      clearTimeout(watchdog);
      pauses.reset();
    }
  }

  /** A table's updates, from its first event until it closes. Aborting `stop` makes it throw. */
  async function* watchTable(tableId: string, inviteCode: string, stop: AbortSignal) {
    let afterSeq = 0;
    const open = (signal: AbortSignal) =>
      game.streamEvents({ tableId, inviteCode, afterSeq }, { signal });
    for (;;) {
      try {
        for await (const { update } of keepOpen(open, stop)) {
          if (!update) continue;
          afterSeq = update.seq;
          yield update;
        }
        return;
      } catch (error) {
        // The server was restored from a backup, and its log is shorter than what we saw.
        if (reasonOf(error) !== ErrorReason.SEQ_OUT_OF_RANGE) throw error;
        afterSeq = 0;
      }
    }
  }

  /** The caller's invitations and open tables, at once and on each change. */
  async function* watchMyTables(stop: AbortSignal) {
    for await (const mine of keepOpen((signal) => tables.watchMyTables({}, { signal }), stop)) {
      if (!mine.heartbeat) yield mine;
    }
  }

  return { players, tables, game, watchTable, watchMyTables };
}

/** Why the server refused. UNSPECIFIED if it didn't say, or gave a reason newer than the stubs. */
export function reasonOf(error: unknown): ErrorReason {
  const [info] = ConnectError.from(error).findDetails(ErrorInfoSchema);
  return ErrorReason[info?.reason as keyof typeof ErrorReason] ?? ErrorReason.UNSPECIFIED;
}

function retryDelayMs(error: ConnectError): number | undefined {
  const delay = error.findDetails(RetryInfoSchema)[0]?.retryDelay;
  return delay && durationMs(delay);
}

// crypto.randomUUID would do, but a page served over plain HTTP doesn't have it.
function newRequestId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
