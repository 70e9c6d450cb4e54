"""Every call, against a real server."""

import asyncio
from contextlib import aclosing

import grpc
import pytest

import grandprix
from grandprix import AdminClient, AsyncAdminClient, AsyncClient, Client
from grandprix import v1 as pb
from grandprix.messages import TableOptions
from grandprix.replay import verify_replay

BEGINNER = [pb.BOT_LEVEL_BEGINNER]


@pytest.fixture
async def player(shared_server):
    clients = []

    async def register(name, **options):
        clients.append(client := AsyncClient(shared_server.grpc))
        client.id = (await client.register(name, **options)).player_id
        return client

    yield register
    for client in clients:
        await client.close()


async def race(client, table_id):
    async for view in client.turns(table_id):
        await client.submit_move(table_id, view.decision.number, view.decision.legal_moves[0])


def snake_case(name):
    return "".join(f"_{each.lower()}" if each.isupper() else each for each in name)[1:]


@pytest.mark.parametrize(
    ("forms", "requests"),
    [
        (
            (AsyncClient, Client),
            (pb.RegisterRequest, pb.AddBotRequest, pb.Ack, pb.JoinTournamentRequest),
        ),
        ((AsyncAdminClient, AdminClient), (pb.IssueTokenRequest,)),
    ],
)
def test_both_forms_have_a_method_for_every_call(forms, requests):
    files = [each.DESCRIPTOR.file for each in requests]
    services = [service for file in files for service in file.services_by_name.values()]
    calls = {snake_case(method.name) for service in services for method in service.methods}
    public = [{name for name in vars(form) if name[0] != "_"} for form in forms]
    assert len(services) == len(requests)
    assert calls < public[0] == public[1]


def test_every_table_option_is_a_keyword():
    assert TableOptions.__optional_keys__ == set(pb.TableOptions.DESCRIPTOR.fields_by_name)


async def test_a_rated_race_from_match_to_rematch(player):
    ann, bob = [await player(name, kind=pb.PLAYER_KIND_BOT) for name in ("Ann", "Bob")]
    options = {"distance_km": 500, "move_timer": 61.5}
    table, same = [await each.find_match(**options) for each in (ann, bob)]
    assert same.table_id == table.table_id
    assert table.options.move_timer.ToMilliseconds() == 61_500

    await asyncio.gather(race(ann, table.table_id), race(bob, table.table_id))

    assert {ann.id, bob.id} <= {p.player_id async for p in ann.list_leaderboard(kind=2)}
    await ann.answer_rematch(table.table_id, accept=True)
    rematch = (await bob.answer_rematch(table.table_id, accept=True)).rematch_table_id
    updates = [update async for update in ann.stream_events(table.table_id, after_seq=5)]
    assert updates[0].events[0].seq == 6
    assert updates[-1].view.rematch_table_id == rematch
    verify_replay(replay := await ann.get_replay(table.table_id))
    assert (await ann.list_frames(table.table_id))[-1].view.result == replay.view.result
    [point] = (await bob.get_rating_history(ann.id)).points
    assert point.rating == (await ann.get_player()).rating
    assert await bob.resign(rematch) == (await ann.list_events(rematch)).seq
    assert (await ann.reset_rating()).rated_races == 0


async def test_notices_are_followed_from_a_seq(player):
    ann, bob = await player("Ann"), await player("Bob")
    first, second = [await ann.create_table(invitees=[bob.id]) for _ in range(2)]
    async with aclosing(bob.watch_notices()) as notices:
        seen = await anext(notices)
    async with aclosing(bob.watch_notices(after_seq=seen.seq)) as notices:
        later = [await anext(notices)]
        third = await ann.create_table(invitees=[bob.id])
        later.append(await anext(notices))
    tables = [it.table_id for it in (first, second, third)]
    assert [it.table_id for it in (seen, *later)] == tables


async def test_the_lobby(player):
    ann, bob, cy = await player("Ann"), await player("Bob"), await player("Cy")
    news = bob.watch_my_tables()
    assert not (await anext(news)).invitations
    table = await ann.create_table(seats=4, invitees=[bob.id], unlisted=True)
    assert (await anext(news)).invitations[0].table_id == table.table_id
    assert bob.id in [each.player_id async for each in ann.list_players(online=True)]

    await bob.leave_table(table.table_id)
    assert (await cy.join_table(invite_code=table.invite_code)).my_seat == 1
    assert (await ann.add_bot(table.table_id, pb.BOT_LEVEL_EXPERT)).seats[3].taken
    await ann.cancel_table(table.table_id)
    assert (await cy.get_table(table.table_id)).phase == pb.PHASE_CANCELLED
    await news.aclose()


async def test_a_listing_pages_by_itself(player):
    ann = await player("Ann")
    made = await asyncio.gather(*(ann.create_table(unlisted=True) for _ in range(55)))
    listed = [table.table_id async for table in ann.list_tables(mine=True)]
    assert sorted(listed) == sorted(table.table_id for table in made)


async def test_errors_are_typed_and_carry_the_reason(player, shared_server):
    ann, bob = await player("Ann"), await player("Bob")
    table = await ann.create_table(bots=BEGINNER)
    view = await anext(ann.turns(table.table_id))
    table_id, number, accept = view.table_id, view.decision.number, pb.Move(action=pb.ACTION_ACCEPT)
    stranger = AsyncClient(shared_server.grpc, token="nobody")
    for call, kind, reason in [
        (ann.create_table(seats=9), grandprix.InvalidArgument, "INVALID_FIELD"),
        (stranger.get_player(), grandprix.Unauthenticated, "TOKEN_INVALID"),
        (bob.resign(table_id), grandprix.PermissionDenied, "NOT_SEATED"),
        (ann.submit_move(table_id, number, accept), grandprix.Refused, "WRONG_ACTION"),
        (ann.submit_move(table_id, 999, accept), grandprix.StaleDecision, "DECISION_NOT_OPEN"),
        (anext(ann.stream_events("nowhere")), grandprix.NotFound, "TABLE_NOT_FOUND"),
    ]:
        with pytest.raises(kind, match=f"^{reason}: .") as raised:
            await call
        assert raised.value.reason == reason
    assert raised.value.code is grpc.StatusCode.NOT_FOUND
    assert (await stranger.register("Cy")).name == "Cy"  # a bad token doesn't stand in the way
    await stranger.close()


async def test_streams_carry_on_through_a_new_token(player, shared_server):
    ann = await player("Ann")
    table = await ann.create_table(seats=3)
    old_token, updates = ann.token, ann.stream_events(table.table_id)
    async with ann.play() as session:
        session.watch(table.table_id)
        await anext(updates), await anext(session)

        assert await ann.rotate_token() == ann.token != old_token
        await ann.get_player()
        async with AsyncClient(shared_server.grpc, token=old_token) as old:
            with pytest.raises(grandprix.Unauthenticated):
                await old.get_player()
        await ann.cancel_table(table.table_id)

        assert [update async for update in updates][-1].view.closed
        while not (await anext(session)).updates[0].view.closed:
            pass


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"address": "localhost"}, "HOST:PORT"),
        ({"address": "http://localhost:1"}, "HOST:PORT"),
        ({"address": "localhost:99999"}, "HOST:PORT"),
        ({"address": []}, "at least one address"),
        ({"token": "two\nlines"}, "not a token"),
        ({"timeout": 0}, "timeout"),
        ({"ca_file": __file__}, "holds no certificate"),
    ],
)
def test_a_bad_argument_is_refused_at_once(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        AsyncClient(**arguments)


async def test_a_bad_option_is_named(player):
    ann = await player("Ann")
    with pytest.raises(TypeError, match=r"'distance'.*distance_km"):
        await ann.create_table(distance=500)
    with pytest.raises(ValueError, match="move_timer"):
        await ann.create_table(move_timer=float("inf"))


async def test_the_server_analyzes_a_table_or_a_replay(player):
    ann = await player("Ann")
    table = await ann.create_table(distance_km=500, bots=BEGINNER)
    await ann.resign(table.table_id)
    of_table = await ann.analyze_race(table.table_id)
    of_replay = await ann.analyze_race(replay=await ann.get_replay(table.table_id))
    assert list(of_table.positions[-1].chances) == [0, 1]
    assert of_replay.positions == of_table.positions
