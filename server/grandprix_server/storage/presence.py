"""Who is online, and through which node. A row counts for as long as its node beats."""

from collections.abc import Set

from grandprix_server.storage.database import Sql


async def save(sql: Sql, node_id: str, stored: Set[str] | None, online: Set[str]) -> None:
    """Write the difference. With `stored` unknown, write them all again."""
    if stored is None:
        await sql.run("DELETE FROM presence WHERE node_id = $1", node_id)
        stored = set()
    await sql.run_each(
        "DELETE FROM presence WHERE player_id = $1 AND node_id = $2",
        [(player_id, node_id) for player_id in stored - online],
    )
    await sql.run_each(
        "INSERT INTO presence (player_id, node_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        [(player_id, node_id) for player_id in online - stored],
    )
