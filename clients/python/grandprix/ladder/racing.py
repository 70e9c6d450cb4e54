"""Trials of new versions, and the races that count."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby

from grandprix.arena import Choice, Failure, Match, Outcome, new_seed, run
from grandprix.cli.text import printable
from grandprix.hosting import BotLoadError
from grandprix.hosting.spec import bot_in, parse_spec
from grandprix.ladder import losses, pairing, ratings
from grandprix.ladder.feedback import Feedback, gist_of
from grandprix.ladder.store import Status, Store, Version
from grandprix_engine import Options

TRIAL_DEALS = 5
TRIAL_RIVAL = "intermediate"
ROUNDS = 2
"""The ratings are fitted afresh for each, so that a new version goes on to meet its equals."""
COMMIT_SECONDS = 0.5
DEALS_WITH_REPLAYS = 2
"""Of each meeting, since writing a replay takes as long as the race."""

Advance = Callable[[int], None]
"""Told how many more races are done."""


@dataclass(frozen=True)
class Track:
    """Where and how one run's races take place."""

    store: Store
    feedback: Feedback
    move_time: float
    workers: int
    confined: bool

    def cannot_start(self, version: Version) -> str:
        """Why not, if it has no bot, or needs a program that this machine lacks."""
        try:
            parse_spec(self._bot(version))
        except BotLoadError as error:
            return self.feedback.tidy(version, str(error))
        return ""

    def try_out(self, versions: Sequence[Version], advance: Advance) -> None:
        """Gives each its status. These races count for nothing."""
        field = []
        for version in versions:
            if cause := self.cannot_start(version):
                self._judge(version, "unstartable", cause)
                advance(2 * TRIAL_DEALS)
            else:
                field.append(version)
        if not field:
            return
        failures: list[Failure] = []
        for deal in self._practice(field, TRIAL_DEALS, advance):
            version = field[bot := deal[0].deal.table[0]]
            for race in deal:
                self.feedback.race(version, race, bot, "in its trial")
                failures += race.failures
            if deal[0].deal.number % TRIAL_DEALS:
                continue
            if failures:
                cause = self._gist(version, failures[0])
                self._judge(version, "failed" if failures[0].view else "unstartable", cause)
            else:
                self._judge(version, "good")
            failures = []

    def cannot_load(self, versions: Sequence[Version], advance: Advance) -> dict[int, str]:
        """Why not, by id, from a deal each that counts for nothing. Otherwise a package that this
        machine has lost would cost a version all its races, and it keeps those for good."""
        return {
            versions[it.bot].id: self._gist(versions[it.bot], it)
            for deal in (self._practice(versions, 1, advance) if versions else ())
            for race in deal
            for it in race.failures
            if it.for_good
        }

    def race(self, versions: Sequence[Version], races: int, advance: Advance) -> None:
        """Adds that many races, rounded up to whole deals."""
        field, deals = [*versions, *ratings.marks_in(self.store)], -(-races // 2)
        rounds = ROUNDS if deals >= pairing.DEALS_A_MEETING * len(versions) else 1
        for number in range(rounds):
            fit = ratings.fit(self.store, field)
            share = len(range(number, deals, rounds))
            self._race_round(field, pairing.plan(field, fit, self.store.pairs(), share), advance)

    def _practice(
        self, field: Sequence[Version], deals: int, advance: Advance
    ) -> Iterator[list[Outcome]]:
        """That many deals for each, against a built-in bot."""
        rival = next(mark for mark in ratings.marks_in(self.store) if mark.name == TRIAL_RIVAL)
        tables = [(bot, len(field)) for bot in range(len(field)) for _ in range(deals)]
        return self._deals(self._match([*field, rival], tables), advance)

    def _gist(self, version: Version, failure: Failure) -> str:
        return gist_of(self.feedback.tidy(version, failure.cause))[:300]

    def _race_round(
        self, field: Sequence[Version], tables: Sequence[tuple[int, int]], advance: Advance
    ) -> None:
        match = replace(self._match(field, tables), save=self._with_replays(field, tables))
        commit_at = 0.0
        for deal in self._deals(match, advance):
            one, other = deal[0].deal.table
            for race in deal:
                self._count(field, race)
            # A race that both forfeited has no winner, and is a tie.
            wins = sum((1 + (one in it.winners) - (other in it.winners)) / 2 for it in deal)
            self.store.add_deal(field[one].id, field[other].id, wins)
            if time.monotonic() > commit_at:
                self.store.commit()
                commit_at = time.monotonic() + COMMIT_SECONDS
        self.store.commit()

    def _count(self, field: Sequence[Version], race: Outcome) -> None:
        table = race.deal.table
        for place, (bot, rival) in enumerate([table, table[::-1]]):
            version, failed = field[bot], any(it.bot == bot for it in race.failures)
            self.store.add_race(version.id, failed, race.moves[place], race.seconds[place])
            if version.status != "mark":
                self.feedback.race(version, race, bot, f"against {_name(field[rival])}")
                if race.replay and race.winners == [rival] and not race.failures:
                    losses.offer(self.store, version, field[rival], race.replay)

    def _with_replays(self, field: Sequence[Version], tables: Sequence[tuple[int, int]]) -> Choice:
        wanting = {bot for bot, it in enumerate(field) if losses.wants_more(self.store, it)}
        numbers, first = [], 1
        for table, deals in groupby(tables):
            count = len(list(deals))
            if wanting.intersection(table):
                numbers.append(range(first, first + 2 * min(count, DEALS_WITH_REPLAYS)))
            first += 2 * count
        return Choice(tuple(numbers))

    def _judge(self, version: Version, status: Status, cause: str = "") -> None:
        verdict = "passed its trial." if status == "good" else "failed its trial, and doesn't race:"
        self.feedback.note(version, verdict, cause)
        self.store.set_status(version, status, cause)

    def _bot(self, version: Version) -> str:
        if version.status == "mark":
            return version.name
        folder = self.store.copy_of(version.slug, version.number).resolve()
        # An archive often unpacks into a folder of its own.
        while folder.is_dir() and len(inside := [*folder.iterdir()]) == 1 and inside[0].is_dir():
            [folder] = inside
        return bot_in(folder)

    def _match(self, field: Sequence[Version], tables: Sequence[tuple[int, int]]) -> Match:
        """Its seed is new and is never used again, since a published replay gives it away."""
        return Match(
            bots=tuple(map(self._bot, field)),
            options=Options(2),
            seed=new_seed(),
            deals=1,
            meetings=tuple(tables),
            move_time=self.move_time,
            confined=self.confined,
            collect_output=True,
            names=tuple(map(_name, field)),
        )

    def _deals(self, match: Match, advance: Advance) -> Iterator[list[Outcome]]:
        deal = []
        with closing(run(match, min(self.workers, len(set(match.meetings))))) as outcomes:
            for outcome in outcomes:
                deal.append(outcome)
                advance(1)
                if outcome.ends_its_deal:
                    yield deal
                    deal = []


def _name(version: Version) -> str:
    return f"{version.name} (built in)" if version.status == "mark" else printable(version.name)
