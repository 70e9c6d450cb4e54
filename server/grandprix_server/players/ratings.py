"""What a result does to ratings (openskill's Plackett-Luce)."""

from collections.abc import Sequence

from openskill.models import PlackettLuce, PlackettLuceRating

from grandprix_server.storage.records import Rating

_MODEL = PlackettLuce()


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
