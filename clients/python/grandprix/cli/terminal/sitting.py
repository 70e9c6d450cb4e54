"""A player's or a spectator's time at a table, and at the rematches that follow it."""

import asyncio
import logging
import random
import time
from contextlib import suppress

from rich.text import Text

from grandprix import v1 as pb
from grandprix.cli.links import Links
from grandprix.cli.tasks import GOODBYE_SECONDS, cancel_when_told_to_stop, until_one_ends
from grandprix.cli.terminal import claims, questions, words
from grandprix.cli.terminal.questions import Call, Question
from grandprix.cli.terminal.scene import Scene
from grandprix.cli.terminal.screen import END_OF_INPUT, Screen, edited
from grandprix.cli.text import printable
from grandprix.client import AsyncClient
from grandprix.errors import GrandPrixError, LimitExceeded, Refused, StaleDecision

TICK = 0.25
USUAL_WAIT = 30 * 60
"""A table that waits longer for its players doesn't expect them to sit and watch."""
END_HELP = "Enter goes back to the race."
NOT_NOW = "There is nothing to choose just now."
TOO_LATE = "Time ran out, so the server moved for you."
RETIRED = "Time ran out."


class Sitting:
    """Without a `player_id` it only watches."""

    def __init__(
        self,
        client: AsyncClient,
        view: pb.View,
        player_id: str = "",
        invite_code: str = "",
        screen: Screen | None = None,
    ) -> None:
        """Sittings that follow one another share a screen, so that no key is lost."""
        self._client, self._player_id = client, player_id
        self._screen, self._scene = screen or Screen(), Scene(view, invite_code=invite_code)
        self._calls: asyncio.Queue[Call] = asyncio.Queue()
        self._asked: Question | None = None  # by the view; the scene's may be a further one
        self._answered = self._accepted = self._warned = self._farewell = ""
        self._asking = asyncio.Event()

    async def run(self) -> None:
        cancel_when_told_to_stop()
        jobs = [self._follow(), self._make_calls(), self._tick()]
        if self._screen.live:
            logging.getLogger("grandprix").disabled = True  # the scene tells of an outage
        if self._screen.live or self._player_id:
            jobs.append(self._listen())
        if self._player_id:
            jobs.append(self._look_elsewhere())
        try:
            with self._screen.taken_over():
                await until_one_ends(*jobs)
        finally:
            await self._say_goodbye()

    # What the server says

    async def _follow(self) -> None:
        scene, table_id = self._scene, self._scene.view.table_id
        scene.links = await Links.of(self._client)
        while table_id:
            scene.log.clear()
            async for update in self._client.stream_events(
                table_id, invite_code=scene.invite_code, presence=True
            ):
                self._take_in(update)
                if update.view.HasField("result") and not (self._player_id or self._screen.live):
                    return  # a script that watches shouldn't wait minutes for a rematch
                if self._player_id and not update.view.HasField("my_seat"):
                    self._farewell = "You no longer have a seat at this table."
                    return
            table_id = scene.view.rematch_table_id

    def _take_in(self, update: pb.Update) -> None:
        scene, view = self._scene, update.view
        was_asked, finished = self._asked is not None, scene.view.HasField("result")
        presence = words.comings_and_goings(scene.view, view)
        scene.view = view
        scene.server_ahead = update.server_time.ToNanoseconds() / 1e9 - time.monotonic()
        lines = [line for event in update.events if (line := words.sentence(view, event))]
        lines += presence
        scene.log.extend(lines)
        if not self._screen.live:
            for line in lines:
                self._screen.print(line)
        timed_out = False
        for event in update.events:
            if event.HasField("table_closed") and not view.rematch_table_id:
                self._farewell = words.closing(event.table_closed.reason)
            elif event.HasField("decision_timed_out"):
                timed_out |= was_asked and event.decision_timed_out.seat == view.my_seat
        if timed_out:
            self._tell(self._too_late())
        if questions.nothing_to_counter_with(view):
            self._accept_soon(view)
        self._ask()
        waiting = view.phase == pb.PHASE_WAITING or (view.HasField("result") and not finished)
        if waiting and not scene.question and self._player_id and not self._screen.live:
            self._screen.print(scene.still(self._screen.width))

    def _too_late(self) -> str:
        return TOO_LATE if self._scene.racing else RETIRED

    def _accept_soon(self, view: pb.View) -> None:
        """After a pause, since an instant answer would tell the attacker what the hand lacks."""
        if self._accepted != (decision := f"{view.table_id} {view.decision.number}"):
            self._accepted = decision
            allowed = min(view.options.counter_timer.ToNanoseconds() / 1e9, 10)
            accept = questions.submit(view, view.decision.legal_moves[0])
            pause = allowed * random.uniform(0.1, 0.25)
            asyncio.get_running_loop().call_later(pause, self._calls.put_nowait, accept)

    def _ask(self) -> None:
        question = questions.question_in(self._scene.view, self._player_id, self._scene.server_now)
        if question and question.key == self._answered:
            question = None
        changed = (question and question.key) != (self._asked and self._asked.key)
        self._asked = question
        shown = self._scene.question
        if shown and shown.key == questions.RESIGN:  # the player's own: a turn doesn't replace it
            changed = not self._scene.racing
        if changed:
            self._pose(question)
        self._draw()

    def _pose(self, question: Question | None) -> None:
        scene = self._scene
        scene.question = question
        if not question:
            self._asking.clear()
            return
        scene.show_help = False
        if scene.notice in (NOT_NOW, END_HELP):
            scene.notice = ""
        self._asking.set()
        if not self._screen.live:
            if question is self._asked:
                self._screen.print(scene.still(self._screen.width))
            self._screen.print(scene.prompt())

    async def _make_calls(self) -> None:
        while True:
            call = await self._calls.get()
            try:
                await call(self._client)
            except StaleDecision as error:
                if error.reason == "DECISION_TIMED_OUT":
                    self._tell(self._too_late())
            except (Refused, LimitExceeded) as error:
                self._tell(f"Refused: {printable(error.message)}")
                self._answered = ""
                self._ask()

    # What the player types

    async def _listen(self) -> None:
        scene, screen, begun_at = self._scene, self._screen, None
        while True:
            if not screen.live:  # each line of a pipe answers one question
                await self._asking.wait()
            key = await screen.key()
            if key == END_OF_INPUT:
                if screen.live or not scene.typed:
                    return
                key = "\n"  # a file's last line may lack one
            if not scene.typed:
                begun_at = scene.question
            if key == "\n":
                line, scene.typed, scene.notice = scene.typed.strip().lower(), "", ""
                if line in ("q", "quit"):
                    return
                self._obey(line, stale=begun_at is not scene.question)
            else:
                scene.typed = edited(scene.typed, key)
            self._draw()

    def _obey(self, line: str, *, stale: bool) -> None:
        scene, question = self._scene, self._scene.question
        helping, scene.show_help = scene.show_help, False
        if line in ("?", "h", "help"):
            scene.show_help = not helping
            self._tell(END_HELP if self._screen.live and not helping else "")
            if not self._screen.live:
                self._screen.print(Text.from_markup(words.HELP))
        elif line in ("r", "resign") and scene.racing:
            self._pose(questions.resignation(scene.view))
        elif helping and not line:
            pass
        elif question is None:
            self._tell(NOT_NOW if line else "")
        elif stale:
            self._tell("The race moved on while you typed: choose again.")
        elif line.isascii() and line.isdigit() and 1 <= int(line) <= len(question.choices):
            self._choose(question.choices[int(line) - 1].then)
        else:
            mistake = f"{line!r} is not a choice. " if line else ""
            self._tell(f"{mistake}Type a number from 1 to {len(question.choices)}, then Enter.")

    def _choose(self, then: Call | Question | None) -> None:
        if then is None or isinstance(then, Question):
            self._pose(then or self._asked)
            return
        self._calls.put_nowait(then)
        self._answered = self._asked.key if self._asked else self._answered
        self._asked = None
        self._pose(None)

    # The screen

    def _tell(self, notice: str) -> None:
        self._scene.notice = notice
        if notice and not self._screen.live:
            self._screen.print(Text(notice))

    def _draw(self) -> None:
        if self._screen.live:
            self._scene.reconnecting = self._client.reconnecting
            self._screen.draw(self._scene.whole(self._screen.width))

    async def _tick(self) -> None:
        while True:
            if questions.claimable_at(self._scene.view):  # time alone brings this question
                self._ask()
            self._warn_of_claim()
            self._draw()
            await asyncio.sleep(TICK)

    def _warn_of_claim(self) -> None:
        """Once a turn. The live screen counts down as well."""
        view, warning = self._scene.view, self._scene.claim_warning
        if warning and self._warned != (turn := f"{view.table_id} {view.decision.number}"):
            self._warned = turn
            self._screen.ring()
            if not self._screen.live:
                self._tell(warning)

    async def _look_elsewhere(self) -> None:
        def warn(warning: str) -> None:
            self._screen.ring()
            self._tell(warning)

        scene = self._scene
        await claims.look_elsewhere(
            self._client,
            self._player_id,
            warn,
            now=lambda: scene.server_now or time.time(),
            shown=lambda: scene.view.table_id,
        )

    async def _say_goodbye(self) -> None:
        """Leave nobody waiting on this player, and the last picture in the scrollback."""
        scene = self._scene
        scene.question = None
        if not self._farewell and self._player_id:  # first, since the terminal may be gone
            with suppress(GrandPrixError, TimeoutError):
                async with asyncio.timeout(GOODBYE_SECONDS):
                    self._farewell = await self._leave()
        if self._screen.live or not self._player_id:
            self._screen.print(scene.still(self._screen.width))
        if self._farewell:
            self._screen.print(Text(self._farewell))

    async def _leave(self) -> str:
        """Returns what to tell the player."""
        view, client = self._scene.view, self._client
        if self._scene.racing:
            farewell = "The race goes on. `grandprix play --resume` returns to it."
            rivals = sum(bool(seat.player_id) for seat in view.seats) > 1
            if rivals and (after := view.options.claim_after.seconds):
                farewell += f" A rival can claim it once you have been away for {after} s."
            return farewell
        if view.phase == pb.PHASE_FINISHED and not view.closed:
            await client.answer_rematch(view.table_id, accept=False)
        if view.phase != pb.PHASE_WAITING:
            return ""
        if view.creator_id and view.options.wait_timer.seconds > USUAL_WAIT:
            return "Your seat is kept. `grandprix play --resume` returns to it."
        if view.creator_id == self._player_id:
            await client.cancel_table(view.table_id)
            return "The table was cancelled."
        await client.leave_table(view.table_id)
        return "You left the table."
