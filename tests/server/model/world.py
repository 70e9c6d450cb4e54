"""A whole server, the people who use it, and what the test knows of both."""

import asyncio
import itertools
import re
from collections import defaultdict
from types import SimpleNamespace

from google.protobuf.text_format import MessageToString

from grandprix import v1 as pb
from tests.server.model.still_clock import StillClock
from tests.support.accounts import ADMIN_KEY
from tests.support.node import Node
from tests.support.receiver import Receiver
from tests.support.transports import Failed, request_type
from tests.support.user import User

SETTINGS = {"admin_key": ADMIN_KEY, "calls_per_player": 1e6, "calls_per_address": 1e6}
"""A feature's file may add to these, such as a cap that is small enough to be reached."""

_WORD = re.compile(rb"zq\d+xylophone")  # long enough that no random token or key holds one


def words_in(value):
    """Those that `World.word` made, in any letter case."""
    data = value if isinstance(value, bytes) else str(value).encode()
    return {word.decode().capitalize() for word in _WORD.findall(data.lower())}


class Person(User):
    """`await ann.CreateTable(...)`, and what the test expects of the account."""

    def __init__(self, world, label):
        super().__init__(_Line(world, label))
        self.label, self._world = label, world
        self.suspended = self.erased = False
        self.words = []
        self.names = []

    def says(self):
        """A new word of theirs. Use it for any text that an erasure must remove."""
        self.words.append(self._world.word())
        return self.words[-1]

    def new_name(self):
        self.names.append(self.says())
        return self.names[-1]


class World:
    def __init__(self, folder, new_database=None):
        """On SQLite, or with `new_database` on two nodes that share a PostgreSQL."""
        self.folder, self.new_database = folder, new_database
        self.database = new_database() if new_database else str(folder / "grandprix.db")
        self.clock = StillClock()
        self.nodes = []
        self.receiver = None
        """Where webhooks and pushes go."""
        self.everyone = []
        self.operator = User(_Line(self, "operator"), ADMIN_KEY)
        self.spectator = User(_Line(self, "spectator"))
        self.gone = set()
        """Words that no row or reply may hold any more."""
        self.rows = self.rows_before = defaultdict(list)
        """`rows["members"][0].player_id`, after this step and after the last. Oldest id first."""
        self.restored = False
        """This step put a backup in the database's place."""
        self.notes = defaultdict(list)
        """For a feature's file to remember things in, under names of its own."""
        self.story = []
        self._words, self._labels = itertools.count(1), itertools.count(1)
        self._endless = set()

    @property
    def people(self):
        """Those who aren't erased. The suspended go on trying."""
        return [person for person in self.everyone if not person.erased]

    @property
    def barred(self):
        """The ids of the suspended and the erased."""
        return {person.id for person in self.everyone if person.suspended or person.erased}

    def among(self, ids):
        return [person for person in self.people if person.id in ids]

    def word(self):
        return f"Zq{next(self._words)}xylophone"

    async def register(self):
        person = Person(self, f"p{next(self._labels)}")
        login = await person.Register(
            name=person.new_name(), kind=pb.PLAYER_KIND_HUMAN, label=person.says()
        )
        person.token, person.id = login.token, login.player.player_id
        self.everyone.append(person)
        return person

    def note_erasure(self, person):
        person.erased = True
        self.gone.update(person.words)

    async def start(self):
        self.receiver = self.receiver or await Receiver().start()
        settings = SETTINGS | {"push_service": (self.receiver.origin,)}
        for _ in range(2 if self.new_database else 1):
            self.clock.skip(4)  # or it would wait for the last beat's node to answer
            before = asyncio.all_tasks()
            self.nodes.append(await Node(self.database, self.clock, **settings).start())
            begun = asyncio.all_tasks() - before
            self._endless |= {task for task in begun if _name_of(task) != "Server._repeat"}
        await self.settle()

    async def stop(self):
        while self.nodes:
            await self.nodes.pop().close()

    async def close(self):
        await self.stop()
        if self.receiver:
            await self.receiver.close()

    async def wait(self, seconds):
        self.story.append(f"{seconds} s pass")
        self.clock.skip(seconds)
        await self.settle()

    async def settle(self):
        """Let the server finish all that is due, and then read every row."""
        quiet = 0
        try:
            async with asyncio.timeout(60):
                while quiet < 3:  # a callback may be about to start a task
                    quiet = 0 if (busy := self._busy()) else quiet + 1
                    await asyncio.sleep(0.002 if busy else 0)
        except TimeoutError:
            raise AssertionError(f"these never finish or sleep on the clock: {busy}") from None
        self.rows = defaultdict(list)
        async for table, columns, rows in self.nodes[0].server.database.snapshot():
            self.rows[table] += (
                SimpleNamespace(**dict(zip(columns, it, strict=True))) for it in rows
            )
        for rows in self.rows.values():
            rows.sort(key=lambda row: str(next(iter(vars(row).values()))))

    def _busy(self):
        return [
            _name_of(task)
            for task in asyncio.all_tasks() - self._endless
            if (code := getattr(task.get_coro(), "cr_code", None))
            and "grandprix_server" in code.co_filename
            and not self.clock.is_asleep(task)
        ]


def _name_of(task):
    return getattr(task.get_coro(), "__qualname__", "")


class _Line:
    """A transport that takes the nodes in turn, checks every reply, and tells the story."""

    def __init__(self, world, label):
        self._world, self._label, self._turns = world, label, itertools.count()

    def _transport(self):
        return self._world.nodes[next(self._turns) % len(self._world.nodes)].transport

    async def call(self, name, data, headers):
        story = self._world.story
        ask = MessageToString(request_type(name).FromString(data), as_one_line=True)
        story.append(f"{self._label}.{name}({ask})")
        try:
            return self._checked(await self._transport().call(name, data, headers))
        except Failed as failed:
            story[-1] += f" -> {failed.reason}"
            self._checked(failed.message)
            assert failed.code not in ("INTERNAL", "UNKNOWN", "UNAVAILABLE"), failed
            raise

    async def stream(self, name, data, headers):
        self._world.story.append(f"{self._label}.{name}(...)")
        responses = self._transport().stream(name, data, headers)
        try:
            async for response in responses:
                yield self._checked(response)
        finally:
            await responses.aclose()

    def _checked(self, reply):
        assert not (found := words_in(reply) & self._world.gone), f"a reply holds {found}"
        return reply
