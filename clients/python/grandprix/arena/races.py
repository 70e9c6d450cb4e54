"""Racing deals, one after another, and what becomes of a bot that fails."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from grandprix.arena.match import Deal, Failure, Match, Outcome
from grandprix.hosting.host import LOAD_SECONDS, Host, Question, Terms, host_for
from grandprix.hosting.process import BotCrashed, BotHung
from grandprix.hosting.python_bot import BotFailure, BotLoadError
from grandprix.hosting.spec import parse_spec, short_names
from grandprix.replay import replay_json, replay_of
from grandprix_engine import Event, IllegalMove, Race, View
from grandprix_engine.shuffle import secret_of

STRIKES = 3
"""Races in a row that a bot may hang in, or crash in before its first move ever."""


@dataclass(slots=True)
class _Seat:
    bot: int
    host: Host
    moves: int = 0
    seconds: float = 0
    failure: Failure | None = None


class DealRunner:
    """Keeps the bots' processes between deals. Each bot has one for each turn of the rotation, so
    that no process sees a deal twice: it would know its rival's cards from the first time."""

    def __init__(self, match: Match, *, debugging: bool = False) -> None:
        self._match = match
        self._specs = [parse_spec(text) for text in match.bots]
        self._terms = Terms(
            match.move_time + LOAD_SECONDS,
            match.confined,
            self._specs,
            match.collect_output,
            debugging,
        )
        names = match.names or short_names(match.bots, self._specs)
        # A folder's name may not be UTF-8, which a replay's must be.
        self._names = [name.encode(errors="replace").decode() for name in names]
        self._hosts: dict[tuple[int, int], Host] = {}
        self._strikes: Counter[int] = Counter()
        self._have_moved: set[int] = set()
        self._out: dict[int, Failure] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            self._dismiss_all_but((), gently=error is None)
        finally:
            self._dismiss_all_but((), gently=False)

    def race(self, deal: Deal) -> Iterator[Outcome]:
        self._dismiss_all_but(deal.table, gently=True)
        seed, count = f"{self._match.seed}/{deal.number}", len(deal.table)
        start = Race.start(seed, replace(self._match.options, seats=count))
        order = random.Random(seed).sample(deal.table, count)  # nobody always has one neighbour
        for turn in range(count):
            seats = [_Seat(bot, self._host(bot, turn)) for bot in order[turn:] + order[:turn]]
            race, log = self._run(start, seed, seats)
            yield self._outcome(deal, deal.first_race + turn, seed, seats, race, log)

    def _host(self, bot: int, turn: int) -> Host:
        if (bot, turn) not in self._hosts:
            self._hosts[bot, turn] = host_for(self._specs[bot], self._terms)
        return self._hosts[bot, turn]

    def _dismiss_all_but(self, table: tuple[int, ...], *, gently: bool) -> None:
        for key in [key for key in self._hosts if key[0] not in table]:
            self._hosts.pop(key).close(gently=gently)

    def _run(self, race: Race, seed: str, seats: list[_Seat]) -> tuple[Race, list[Event]]:
        log = list(race.events)
        for number, seat in enumerate(seats):
            # Hashed, because the deal's own seed would tell the bot the deck.
            self._begin(seat, hashlib.sha256(f"{seed}/seat {number}".encode()).hexdigest())
            if seat.failure and race.decision:
                race = race.resign(number, failed=True)
                log += race.events

        while decision := race.decision:
            seat, view = seats[decision.seat], race.view(decision.seat)
            try:
                move, seconds = seat.host.choose(Question(view, log, self._match.move_time))
                seat.moves += 1
                seat.seconds += seconds
                race = race.play(move)
            except BotFailure as failure:
                self._fail(seat, failure, view)
            except IllegalMove as error:
                self._fail(seat, BotFailure(f"it chose {move!r}: {error}"), view)
            if seat.failure:
                race = race.resign(decision.seat, failed=True)
            log += race.events

        for number, seat in enumerate(seats):
            if not seat.failure:
                self._finish(seat, race.view(number), log)
        return race, log

    def _begin(self, seat: _Seat, seed: str) -> None:
        seat.failure = self._out.get(seat.bot)
        try:
            if not seat.failure:
                seat.host.begin(seed)
        except BotFailure as failure:
            self._fail(seat, failure, None)

    def _finish(self, seat: _Seat, view: View, log: list[Event]) -> None:
        try:
            seat.host.finish(Question(view, log, self._match.move_time))
        except BotFailure as failure:
            self._fail(seat, failure, view)
        else:
            if seat.moves:
                self._have_moved.add(seat.bot)
                self._strikes[seat.bot] = 0

    def _fail(self, seat: _Seat, failure: BotFailure, view: View | None) -> None:
        bot = seat.bot
        if seat.moves:
            self._have_moved.add(bot)
        never_works = isinstance(failure, BotCrashed) and bot not in self._have_moved
        strike = never_works or isinstance(failure, BotHung)
        self._strikes[bot] = self._strikes[bot] + 1 if strike else 0
        seat.failure = Failure(bot, str(failure), view)
        if isinstance(failure, BotLoadError):
            seat.failure = self._out[bot] = Failure(bot, str(failure), for_good=True)
        elif self._strikes[bot] >= STRIKES:
            self._out[bot] = Failure(bot, f"{STRIKES} races in a row, {failure}", for_good=True)

    def _outcome(
        self, deal: Deal, number: int, seed: str, seats: list[_Seat], race: Race, log: list[Event]
    ) -> Outcome:
        assert race.result
        # Where every bot forfeits, the last to do so hasn't won.
        absent = {seat.bot for seat in seats if seat.failure and seat.failure.for_good}
        winners = sorted({seats[place].bot for place in race.result.winners} - absent)
        km = {seats[standing.seat].bot: standing.km for standing in race.result.standings}
        replay = None
        if self._match.save.takes(number, deal.table, winners):
            names = [self._names[seat.bot] for seat in seats]
            # A bot may be able to read a saved replay, and the seed would give it the later deals.
            dealt_from = secret_of(seed) if self._match.confined else seed
            replay = replay_json(replay_of(dealt_from, race.options, log, names))
        seats = sorted(seats, key=lambda seat: deal.table.index(seat.bot))
        return Outcome(
            number,
            deal,
            winners,
            km=[km[bot] for bot in deal.table],
            moves=[seat.moves for seat in seats],
            seconds=[seat.seconds for seat in seats],
            failures=[seat.failure for seat in seats if seat.failure],
            replay=replay,
            output=[seat.host.output() for seat in seats],
        )
