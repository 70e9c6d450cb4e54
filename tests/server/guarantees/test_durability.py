"""Durable: what was acknowledged or shown is kept, and nothing is shown before it is."""

import asyncio
import resource
from contextlib import aclosing

import pytest

from grandprix import v1 as pb
from tests.support.game import Game, kinds
from tests.support.marks import each_transport_and_store, on_both_stores
from tests.support.probes import commits_held, until_deciding
from tests.support.process import ServerProcess
from tests.support.transports import TRANSPORTS, Failed, port_of
from tests.support.user import User, refused, seat
from tests.support.waiting import eventually


@pytest.fixture
def server(tmp_path, database):
    with ServerProcess(tmp_path / "server", "--no-limits", database=database) as server:
        yield server


@pytest.fixture
async def lines(server):
    """One over each transport: a process costs too much to start one for each."""
    lines = [TRANSPORTS[it](getattr(server, port_of(it))) for it in ("grpc", "web", "socket")]
    yield lines
    for line in lines:
        await line.close()


async def start_game(lines, history, **options):
    users = [history.record(await User.register(line)) for line in lines]
    return Game(users, await seat(users, **options))


async def succeeds(call):
    try:
        return await call
    except Failed as failure:
        assert failure.code == "UNAVAILABLE"


@on_both_stores
async def test_sigkill_right_after_an_acknowledgement(server, lines, history):
    """Other tables are in full flow, so that the kill also lands among their commits."""
    game, *others = [await start_game(lines, history) for _ in range(4)]
    for _ in lines:
        busy = [user.race(it.id) for it in others for user in it.users]
        racing = asyncio.gather(*map(succeeds, busy))
        await game.step()
        await game.step()
        user, view = await game.turn()
        seq = await user.answer(view)
        server.kill()
        await racing
        await asyncio.to_thread(server.start)
        for each in game.users:
            await eventually(lambda each=each: succeeds(each.GetPlayer()))
        assert (await game.view()).seq == seq == await user.answer(view)
    for each in (game, *others):
        await each.end()
    await history.check(user)


async def test_a_full_disk_shows_nobody_the_move_and_heals(server, lines, history):
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit the files of a running process")
    game = await start_game(lines, history)
    user, view = await game.turn()
    spectator = history.record(User(lines[0]))
    async with aclosing(spectator.StreamEvents(table_id=game.id)) as responses:
        await anext(responses)
        roomy = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, roomy[1]))
        for line in lines:
            with refused("STORE_UNAVAILABLE") as caught:
                await history.record(user.via(line)).answer(view)
            assert caught.value.code == "UNAVAILABLE"
            assert await User(line).events(game.id, view.seq) == []
        assert (await user.view(game.id)).hand == view.hand

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, roomy)
        seq = await user.answer(view, view.decision.legal_moves[-1])
        while (await anext(responses)).update.seq < seq:
            pass
    await game.end()
    await history.check(user)
    assert len(server.logs("serving")) == 1


@each_transport_and_store
async def test_nothing_is_acknowledged_or_shown_before_the_commit(node, history, database):
    game = await Game.start(node, history=history)
    user, view = await game.turn()
    async with commits_held(database):
        moving = asyncio.create_task(user.answer(view))
        await until_deciding(node, game.id)
        async with aclosing(node.spectator.StreamEvents(table_id=game.id)) as responses:
            assert (await anext(responses)).update.seq == view.seq
        assert await game.events(view.seq) == []
        assert (await user.view(game.id)).hand == view.hand
        assert not moving.done()
    assert await moving == (await game.view()).seq > view.seq


@each_transport_and_store
async def test_a_caller_that_goes_away_does_not_cancel_its_commit(node, history, database):
    game = await Game.start(node, history=history)
    user, view = await game.turn()
    line = node.connect()
    async with commits_held(database):
        moving = asyncio.create_task(history.record(user.via(line)).answer(view))
        await until_deciding(node, game.id)
        moving.cancel()
        await line.close()
        await game.view()  # time for the server to notice
    events = await game.events_once_any(view.seq)
    assert kinds(events).count("decision_opened") == 1
    assert await user.answer(view) == events[-1].seq
    await game.step()
    await game.end()
    assert (await game.view()).phase == pb.PHASE_FINISHED
    await history.check(user)
