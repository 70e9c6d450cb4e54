"""Races between bots with no server, and what their scores are worth. Private: use the command."""

import hashlib
import math
import multiprocessing
import os
import random
import signal
import statistics
import sys
import threading
import traceback
from bdb import BdbQuit
from collections.abc import Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from grandprix.bot_loader import load_bot
from grandprix.replay import replay_of, write_replay
from grandprix_engine import Bot, Event, IllegalMove, Move, Options, Race, View

Z_95 = 1.96
MAX_NAME = 32

_start = lru_cache(1)(Race.start)  # a deal's races come one after another


class Choice(NamedTuple):
    """Which races to save: those with these numbers, and those that these bots all lost."""

    numbers: tuple[range, ...] = ()
    lost_by: tuple[int, ...] = ()


@dataclass(frozen=True)
class Match:
    """Each deal is raced once for each seat, with the bots rotated, so that luck cancels out."""

    bots: tuple[str, ...]
    options: Options
    seed: str
    deals: int
    save: Choice = Choice()  # noqa: RUF009 (it is immutable)
    folder: Path = Path()

    @property
    def races(self) -> int:
        return self.deals * len(self.bots)

    def replay_path(self, number: int) -> Path:
        """Tagged, so that one match's replays don't overwrite another's."""
        tag = hashlib.sha256(repr((self.bots, self.options, self.seed)).encode()).hexdigest()[:8]
        return self.folder / f"{tag}-race-{number}.json"


class Failure(NamedTuple):
    """A bot raised or moved illegally, and so retired from that race."""

    bot: int
    cause: str
    view: View


class Outcome(NamedTuple):
    """One race, numbered from 1. Everything is by bot, not by seat."""

    number: int
    winners: list[int]
    km: list[int]
    moves: list[int]
    seconds: list[float]
    failures: list[Failure]
    replay: Path | None


class Score(NamedTuple):
    """The share of first places, ties split, with its 95% interval."""

    share: float
    low: float
    high: float


def run(match: Match, workers: int = 1) -> Generator[Outcome, None, None]:
    """Every race in order, the same for any number of workers. One worker is this process."""
    numbers = range(1, match.races + 1)
    size = max(1, min(20, match.races // (8 * workers)))
    batches = [numbers[start : start + size] for start in range(0, match.races, size)]
    if workers == 1:
        for batch in batches:
            yield from _race_batch(match, batch)
        return
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        for outcomes in pool.map(_race_batch, [match] * len(batches), batches):
            yield from outcomes
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()  # it may be stuck in a bot
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def score(winners: Sequence[Sequence[int]], bot: int, seats: int) -> Score:
    """From each race's winners. A deal's races are not independent, so each deal is one sample."""
    shares = [(bot in each) / len(each) for each in winners]
    deals = [sum(shares[start : start + seats]) / seats for start in range(0, len(shares), seats)]
    padded = [*deals, 0, 0, 1, 1]  # as Agresti and Coull do, or a short sweep would look certain
    middle = statistics.fmean(padded)
    margin = Z_95 * statistics.pstdev(padded, middle) / math.sqrt(len(padded))
    return Score(statistics.fmean(deals), max(0.0, middle - margin), min(1.0, middle + margin))


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _race_batch(match: Match, numbers: range) -> list[Outcome]:
    with redirect_stdout(sys.stderr):  # a bot's prints must not spoil --json
        classes = [load_bot(spec) for spec in match.bots]
        return [_race(match, classes, number) for number in numbers]


def _race(match: Match, classes: Sequence[type[Bot]], number: int) -> Outcome:
    count = len(classes)
    deal, rotation = divmod(number - 1, count)
    seed = f"{match.seed}/{deal + 1}"
    order = random.Random(seed).sample(range(count), count)  # nobody always has one neighbour
    bot_at = order[rotation:] + order[:rotation]
    bots: dict[int, Bot] = {}
    moves, seconds, failures = [0] * count, [0.0] * count, []
    race = _start(seed, match.options)
    events: list[Event] = list(race.events)

    while decision := race.decision:
        seat, index = decision.seat, bot_at[decision.seat]
        view, cause = race.view(seat), ""
        try:
            if seat not in bots:
                bots[seat] = classes[index]()
                # Hashed, because the deal's own seed would tell the bot the deck.
                bots[seat].seed = hashlib.sha256(f"{seed}/seat {seat}".encode()).hexdigest()
            started = perf_counter()
            move = bots[seat].choose(view)
            seconds[index] += perf_counter() - started
        except (Exception, SystemExit) as error:
            if _quit_the_debugger(error):
                raise KeyboardInterrupt from None
            own_frames = error.__traceback__ and error.__traceback__.tb_next
            cause = "".join(traceback.format_exception(type(error), error, own_frames)).rstrip()
        else:
            moves[index] += 1
            try:
                race = race.play(move)
            except IllegalMove as error:
                reason = error if isinstance(move, Move) else "that is not a Move"
                cause = f"choose returned {move!r:.200}: {reason}"
        if cause:
            failures.append(Failure(index, cause, view))
            race = race.resign(seat)
        events += race.events

    assert race.result
    winners = sorted(bot_at[seat] for seat in race.result.winners)
    km = {bot_at[standing.seat]: standing.km for standing in race.result.standings}
    lost = match.save.lost_by and not set(winners) & set(match.save.lost_by)
    path = None
    if lost or any(number in each for each in match.save.numbers):
        names = [match.bots[index].rpartition(":")[2][:MAX_NAME] for index in bot_at]
        path = match.replay_path(number)
        write_replay(replay_of(seed, match.options, events, names), path)
    return Outcome(number, winners, [km[i] for i in range(count)], moves, seconds, failures, path)


def _quit_the_debugger(error: BaseException) -> bool:
    """From Python 3.14, pdb quits by calling sys.exit."""
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
    return isinstance(error, BdbQuit) or frame.f_globals.get("__name__") == "pdb"
