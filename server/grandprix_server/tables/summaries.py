"""What a listing shows of the present moment: who is away, and whose turn it is.

A stored summary has neither, or every move would have to rewrite it. They come from the tables.
"""

from collections.abc import Iterable

from grandprix import v1 as pb
from grandprix_server.tables.live import LiveTable
from grandprix_server.tables.registry import Tables


async def complete(
    tables: Tables, summaries: Iterable[pb.TableSummary], *, decisions: bool
) -> list[LiveTable]:
    """Returns the tables that it consulted."""
    phases = (pb.PHASE_WAITING, pb.PHASE_RACING) if decisions else (pb.PHASE_WAITING,)
    wanted = {summary.table_id: summary for summary in summaries if summary.phase in phases}
    consulted = await tables.read_many(list(wanted))
    for live in consulted:
        summary = wanted[live.table_id]
        if summary.phase != live.table.lobby.phase:
            continue  # it has moved on since the listing was read
        view = live.view(None)
        if view.HasField("decision"):
            summary.decision.CopyFrom(view.decision)
            continue
        for listed, seat in zip(summary.seats, view.seats, strict=True):
            if seat.away and seat.player_id == listed.player_id:
                listed.away = True
    return consulted
