"""Which races are rated, and what a result does to ratings (openskill's Plackett-Luce)."""

from collections.abc import Sequence

from openskill.models import PlackettLuce, PlackettLuceRating

from grandprix import v1 as pb
from grandprix_server.storage.records import Rating
from grandprix_server.tables.lobby import Lobby

_MODEL = PlackettLuce()
_SHORTEST_HUMAN_TIMER = 10


def is_rated(lobby: Lobby) -> bool:
    """Provisional until the start, which also applies the daily cap."""
    if lobby.phase != pb.PHASE_WAITING:
        return lobby.started_rated and lobby.phase != pb.PHASE_CANCELLED
    options, timers = lobby.options, lobby.timers
    occupants = [occupant for occupant in lobby.occupants if occupant]
    kinds = {occupant.kind for occupant in occupants}
    hurried = any(0 < timer < _SHORTEST_HUMAN_TIMER for timer in (timers.move, timers.counter))
    return not (
        options.unlisted
        or options.casual
        or options.seed
        or any(occupant.bot_level for occupant in occupants)
        or len(kinds) > 1
        or (hurried and pb.PLAYER_KIND_HUMAN in kinds)
    )


def lineup(lobby: Lobby) -> str:
    """The same for the same players, whatever their seats."""
    return ",".join(sorted(lobby.player_ids))


def newcomer(player_id: str) -> Rating:
    return _rating(player_id, _MODEL.rating(), 0)


def after_race(before: Sequence[Rating], ranks: Sequence[int]) -> list[Rating]:
    teams = [[_MODEL.rating(rating.mu, rating.sigma)] for rating in before]
    rated = _MODEL.rate(teams, ranks=[float(rank) for rank in ranks])
    return [
        _rating(old.player_id, new, old.rated_races + 1)
        for old, [new] in zip(before, rated, strict=True)
    ]


def _rating(player_id: str, skill: PlackettLuceRating, rated_races: int) -> Rating:
    """Shown as skill less three deviations, so that a lucky newcomer doesn't top the board."""
    shown = round(1000 + 40 * (skill.mu - 3 * skill.sigma), 2)
    return Rating(player_id, skill.mu, skill.sigma, shown, rated_races)
