"""Which races are rated."""

from grandprix import v1 as pb
from grandprix_server.tables.lobby import Lobby

_SHORTEST_HUMAN_TIMER = 10
_SHORTEST_CLAIM = 30


def is_rated(lobby: Lobby) -> bool:
    """Provisional until the start, which also applies the daily cap."""
    if lobby.phase != pb.PHASE_WAITING:
        return lobby.started_rated and lobby.phase != pb.PHASE_CANCELLED
    options, timers = lobby.options, lobby.timers
    occupants = [occupant for occupant in lobby.occupants if occupant]
    invited = zip(lobby.reserved, lobby.setup.invitee_kinds, strict=False)
    kinds = {each.kind for each in occupants} | {kind for kept_for, kind in invited if kept_for}
    hurried = any(0 < timer < _SHORTEST_HUMAN_TIMER for timer in (timers.move, timers.counter))
    return not (
        options.unlisted
        or options.casual
        or options.seed
        or 0 < timers.claim_after < _SHORTEST_CLAIM
        or any(occupant.bot_level for occupant in occupants)
        or len(kinds) > 1
        or (hurried and pb.PLAYER_KIND_HUMAN in kinds)
    )


def lineup(lobby: Lobby) -> str:
    """The same for the same players, whatever their seats."""
    return ",".join(sorted(lobby.player_ids))
