"""Adding up a match's outcomes, deal by deal."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from grandprix.arena.match import Match, Outcome
from grandprix.arena.statistics import score_of, share_of
from grandprix_engine.tournament.scoring import Result, standings


@dataclass
class _Totals:
    km: int = 0
    moves: int = 0
    seconds: float = 0
    failures: int = 0
    shares: list[float] = field(default_factory=list)
    races: list[int] = field(default_factory=list)
    """These two have an entry for each deal."""
    wins_against: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    races_against: Counter[int] = field(default_factory=Counter)


class Tally:
    def __init__(self, match: Match) -> None:
        self._match = match
        self._totals = [_Totals() for _ in match.bots]
        self._results: list[Result[int]] = []

    def add(self, deal: Sequence[Outcome]) -> float:
        """Takes all the races of one deal. Returns the share of its table's first bot, for which
        a race that nobody won counts as a tie."""
        number, table, _ = deal[0].deal
        distance = self._match.options.distance_km
        for race in deal:
            self._results.append(Result(table, race.winners, race.km, distance, number))
            for failure in race.failures:
                self._totals[failure.bot].failures += 1
        for place, bot in enumerate(table):
            totals = self._totals[bot]
            totals.races.append(len(deal))
            totals.km += sum(race.km[place] for race in deal)
            totals.moves += sum(race.moves[place] for race in deal)
            totals.seconds += sum(race.seconds[place] for race in deal)
            wins = sum(share_of(race.winners, bot) for race in deal)
            totals.shares.append(wins / len(deal))
            for rival in set(table) - {bot}:
                totals.wins_against[rival] += wins
                totals.races_against[rival] += len(deal)
        return fmean(share_of(race.winners or table, table[0]) for race in deal)

    def report(self) -> dict[str, Any]:
        """What `--json` prints."""
        match = self._match
        report: dict[str, Any] = {
            "seed": match.seed,
            "races": len(self._results),
            "distance_km": match.options.distance_km,
            "counter_attack": match.options.counter_attack.name.lower(),
            "bots": [
                {
                    "bot": bot,
                    **score_of(totals.shares, totals.races)._asdict(),
                    "mean_km": totals.km / max(sum(totals.races), 1),
                    "ms_per_move": 1000 * totals.seconds / max(totals.moves, 1),
                    "failures": totals.failures,
                    "races": sum(totals.races),
                }
                for bot, totals in zip(match.bots, self._totals, strict=True)
            ],
            "winners": [result.winners for result in self._results],
        }
        if match.meetings:
            self._add_standings(report)
        return report

    def _add_standings(self, report: dict[str, Any]) -> None:
        everyone = range(len(self._totals))
        for bot, rank, _, wins, score, margin, *_ in standings(everyone, self._results):
            won, met = self._totals[bot].wins_against, self._totals[bot].races_against
            against = [won[rival] / met[rival] if met[rival] else None for rival in everyone]
            report["bots"][bot].update(
                rank=rank, wins=wins, score=score, margin=margin, against=against
            )
        report["seats"] = self._match.options.seats
        report["tables"] = [result.entrants for result in self._results]
