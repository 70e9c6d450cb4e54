"""Connecting to PostgreSQL, and saying why that failed without quoting the URL.

In a mistyped URL the password can land in any part, and errors repeat those parts. So neither
the driver's words nor the server's are passed on.
"""

import asyncio
import os
import socket
import ssl
from typing import Any
from urllib.parse import urlsplit

import asyncpg
from asyncpg.connect_utils import SessionAttribute

from grandprix_server.errors import StoreUnavailable


class _SharedSession(Exception):
    pass


_CONNECT_SECONDS = 5
_MALFORMED = (
    "the URL is not like postgresql://user:password@host:5432/name "
    "(percent-encode any special character in the password)"
)
_CAUSES: dict[type[Exception], str] = {
    asyncpg.InvalidPasswordError: "the user name or the password is wrong",
    asyncpg.InvalidAuthorizationSpecificationError: "the user is unknown, or pg_hba.conf bars it",
    asyncpg.InsufficientPrivilegeError: "the user may not connect to that database",
    asyncpg.InvalidCatalogNameError: "the database does not exist: create it first",
    asyncpg.UndefinedObjectError: "the URL has an unknown parameter",
    asyncpg.TooManyConnectionsError: "it has too many connections: raise max_connections",
    asyncpg.CannotConnectNowError: "it is starting or stopping",
    asyncpg.ConnectionDoesNotExistError: "it closed the connection",
    asyncpg.TargetServerAttributeNotMatched: "it is read-only: give the primary's address",
    _SharedSession: "a pooler shares sessions between connections: put it in session mode",
    TimeoutError: "no answer in time",
    socket.gaierror: "the host's name is unknown",
    ssl.SSLCertVerificationError: "its certificate does not verify: check sslrootcert and the host",
    ssl.SSLError: "TLS failed: check the URL's ssl parameters",
}

# Not start-up parameters, because PgBouncer refuses those. The last statement marks the session,
# and gives no row if it was marked already: prepared statements' names would then get mixed up.
_SETTINGS = """
SET application_name = 'grandprix';
SET lock_timeout = '1s';
SET idle_in_transaction_session_timeout = '2s';
SET tcp_keepalives_idle = 30;
SET tcp_keepalives_interval = 10;
SET tcp_keepalives_count = 3;
SELECT set_config('synchronous_commit', 'on', FALSE)
WHERE current_setting('synchronous_commit') = 'off';
SELECT set_config('grandprix.taken', 'yes', FALSE)
WHERE current_setting('grandprix.taken', TRUE) IS DISTINCT FROM 'yes'
"""

# The idle timeout runs only between statements. A node that froze or was cut off within one, say
# between preparing and running it, would keep its locks for as long as its socket lasts.
END_FROZEN_SESSIONS = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = session_user AND application_name = 'grandprix'
AND xact_start IS NOT NULL AND wait_event IN ('ClientRead', 'ClientWrite')
AND state_change < now() - interval '1.9 s'
"""


async def connect(url: str, *, primary: bool) -> "asyncpg.Connection[Any]":
    """With `primary`, never to a standby, whose reads would be stale. Raises StoreUnavailable."""
    try:
        if "#" in url or url.count("@") > min(1, urlsplit(url).netloc.count("@")):
            raise ValueError  # else a piece of the password would be looked up as a host
        async with asyncio.timeout(_CONNECT_SECONDS):
            wanted = SessionAttribute.read_write if primary else None
            connection = await asyncpg.connect(url, target_session_attrs=wanted)
            try:
                if await connection.execute(_SETTINGS) != "SELECT 1":
                    raise _SharedSession
            except BaseException:
                connection.terminate()
                raise
    except Exception as error:
        raise StoreUnavailable(_cause(error)) from None
    return connection


def _cause(error: Exception) -> str:
    for kind, cause in _CAUSES.items():
        if isinstance(error, kind):
            return cause
    if isinstance(error, asyncpg.PostgresError):
        return f"it refused with SQLSTATE {getattr(error, 'sqlstate', '?')}: its log says why"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    if isinstance(error, asyncpg.ClientConfigurationError) and "certificate" in str(error):
        return "there is no root certificate: give sslrootcert"
    if isinstance(error, ValueError | IndexError | OverflowError):
        return _MALFORMED
    return "no server there took the connection: check the host, the port and sslmode"
