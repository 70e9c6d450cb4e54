"""The stored format. A released migration never changes: add the next one to the list."""

import secrets

from grandprix_server.errors import OperatorError
from grandprix_server.storage.database import Database, Transaction

# Times are seconds since the epoch. Phases and kinds are the protocol's numbers.
_FORMAT_1 = """
CREATE TABLE grandprix (format INTEGER NOT NULL, page_key BYTEA NOT NULL);

CREATE TABLE players (
    player_id TEXT COLLATE "C" PRIMARY KEY,
    name TEXT NOT NULL,
    kind INTEGER NOT NULL,
    mu DOUBLE PRECISION NOT NULL,
    sigma DOUBLE PRECISION NOT NULL,
    rating DOUBLE PRECISION NOT NULL,
    rated_races INTEGER NOT NULL,
    suspended BOOLEAN NOT NULL,
    revoked_at DOUBLE PRECISION  -- when a token last stopped working, for the nodes' caches
) /* WITHOUT ROWID */;
CREATE INDEX players_by_kind ON players (kind, player_id);
CREATE INDEX players_by_rating ON players (kind, rating, player_id) WHERE rated_races > 0;
CREATE INDEX players_revoked ON players (revoked_at) WHERE revoked_at IS NOT NULL;

CREATE TABLE tokens (
    token_hash BYTEA PRIMARY KEY,
    player_id TEXT COLLATE "C" NOT NULL,
    issued_at DOUBLE PRECISION NOT NULL,
    in_use BOOLEAN NOT NULL  -- false from a rotation until its first use
) /* WITHOUT ROWID */;
CREATE INDEX tokens_by_player ON tokens (player_id);

-- The truth about a table is its log, and the setup that no event may show.
CREATE TABLE log (
    table_id TEXT COLLATE "C" NOT NULL,
    position INTEGER NOT NULL,  -- from 0, a row for each command
    events BYTEA NOT NULL,  -- a grandprix.v1.Update with only events, nothing hidden
    PRIMARY KEY (table_id, position)
);

CREATE TABLE tables (
    table_id TEXT COLLATE "C" PRIMARY KEY,
    secret BYTEA NOT NULL,
    creator_id TEXT COLLATE "C" NOT NULL,
    invitees TEXT NOT NULL,  -- for each seat a player id or nothing, joined by commas
    invite_code TEXT COLLATE "C" NOT NULL,
    rematch INTEGER NOT NULL,  -- how many tables came before this one under the same code
    pool TEXT COLLATE "C",  -- set if made by FindMatch
    -- The columns below, and the next three tables, follow from the log and commit with it.
    phase INTEGER NOT NULL,
    listed BOOLEAN NOT NULL,
    summary BYTEA NOT NULL,  -- a grandprix.v1.TableSummary
    lineup TEXT COLLATE "C",  -- the sorted player ids, once a rated race has started
    started_at DOUBLE PRECISION,
    closed_at DOUBLE PRECISION
);
CREATE UNIQUE INDEX tables_by_code ON tables (invite_code, rematch);
CREATE UNIQUE INDEX tables_one_per_pool ON tables (pool) WHERE phase = 1 AND pool IS NOT NULL;
CREATE INDEX tables_by_phase ON tables (phase, listed, table_id);
CREATE INDEX tables_by_lineup ON tables (lineup, started_at) WHERE lineup IS NOT NULL;
CREATE INDEX tables_closed ON tables (closed_at) WHERE closed_at IS NOT NULL;

-- Apart from `tables` because every move rewrites it. For the same reason due_at has no index:
-- reading all of these rows once a second costs less than keeping one.
CREATE TABLE open_tables (
    table_id TEXT COLLATE "C" PRIMARY KEY,
    position INTEGER NOT NULL,  -- of the log's last row
    due_at DOUBLE PRECISION NOT NULL  -- the next deadline, bot's move or expiry
) /* WITHOUT ROWID */;

CREATE TABLE members (
    table_id TEXT COLLATE "C" NOT NULL,
    player_id TEXT COLLATE "C" NOT NULL,
    invited BOOLEAN NOT NULL,  -- false for the creator and those seated
    phase INTEGER NOT NULL,
    closed BOOLEAN NOT NULL,
    PRIMARY KEY (table_id, player_id)
) /* WITHOUT ROWID */;
CREATE INDEX members_history ON members (player_id, invited, phase, table_id);
CREATE INDEX members_open ON members (player_id, invited, phase, table_id) WHERE NOT closed;

CREATE TABLE match_seats (
    table_id TEXT COLLATE "C" NOT NULL,
    player_id TEXT COLLATE "C" NOT NULL,
    watched_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (table_id, player_id)
) /* WITHOUT ROWID */;

CREATE TABLE requests (
    request_key BYTEA PRIMARY KEY,  -- a hash of the player, the method and the request id
    content BYTEA NOT NULL,  -- a hash of the request
    table_id TEXT COLLATE "C" NOT NULL,
    made_at DOUBLE PRECISION NOT NULL
) /* WITHOUT ROWID */;
CREATE INDEX requests_by_age ON requests (made_at);

CREATE TABLE nodes (
    node_id TEXT COLLATE "C" PRIMARY KEY,
    beat_at DOUBLE PRECISION NOT NULL,
    recovered_at DOUBLE PRECISION NOT NULL  -- the end of the last outage that it knows of
) /* WITHOUT ROWID */;

CREATE TABLE presence (
    player_id TEXT COLLATE "C" NOT NULL,
    node_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (player_id, node_id)
) /* WITHOUT ROWID */
"""

MIGRATIONS = [_FORMAT_1]


async def migrate(database: Database) -> bytes:
    """Bring the database to the newest format, all or nothing. Returns its page key."""

    async def upgrade(sql: Transaction) -> bytes:
        found, page_key = await _stored_format(sql, database.name)
        await run_migrations(sql, found, len(MIGRATIONS))
        await sql.run("DELETE FROM grandprix")
        await sql.run(
            "INSERT INTO grandprix (format, page_key) VALUES ($1, $2)", len(MIGRATIONS), page_key
        )
        return page_key

    return await database.write(upgrade)


async def run_migrations(sql: Transaction, from_format: int, to_format: int) -> None:
    for migration in MIGRATIONS[from_format:to_format]:
        for statement in migration.split(";\n"):
            await sql.run(statement)


async def require_newest(database: Database) -> bytes:
    """Changes nothing, for an older server may be using it. Returns its page key."""
    found, page_key = await database.write(lambda sql: _stored_format(sql, database.name))
    if not found:
        raise OperatorError(f"the database {database.name} is empty: no server has used it")
    if found < len(MIGRATIONS):
        raise OperatorError(
            f"the database {database.name} has the older format {found}: "
            "start this release's server, which upgrades it"
        )
    return page_key


async def _stored_format(sql: Transaction, name: str) -> tuple[int, bytes]:
    """With the page key. An empty database has format 0, and gets a new key."""
    existing = await sql.lock_schema()
    if not existing:
        return 0, secrets.token_bytes(32)
    if "grandprix" not in existing:
        raise OperatorError(f"the database {name} holds another program's tables")
    rows = await sql.run("SELECT format, page_key FROM grandprix")
    if len(rows) != 1:
        raise OperatorError(f"the database {name} is corrupt (it has no format): restore a backup")
    found, page_key = rows[0]
    refuse_newer(found, name)
    return found, page_key


def refuse_newer(found: int, name: str) -> None:
    if found > len(MIGRATIONS):
        raise OperatorError(
            f"the database {name} has format {found}, from a newer release; "
            f"this one reads up to format {len(MIGRATIONS)}"
        )
