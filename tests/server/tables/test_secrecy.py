"""Every field that a viewer can receive is classed public or private, and is treated so."""

from grandprix import v1 as pb
from grandprix_server.tables.secrecy import PRIVATE, PUBLIC
from tests.support.game import Game, deck_dealing, stack


def classed(table):
    return {(message, field) for message, fields in table.items() for field in fields.split()}


def reachable(message):
    for field in message.fields:
        if not (message.name == "Event" and field.containing_oneof):
            yield message.name, field.name
        if field.message_type and field.message_type.file.package == "grandprix.v1":
            yield from reachable(field.message_type)


def filled(message):
    for field, value in message.ListFields():
        yield message.DESCRIPTOR.name, field.name
        if field.message_type:
            for inner in value if field.is_repeated else [value]:
                yield from filled(inner)


def test_every_field_has_one_class():
    fields = {*reachable(pb.Event.DESCRIPTOR), *reachable(pb.View.DESCRIPTOR)}
    assert classed(PUBLIC) | classed(PRIVATE) == fields
    assert not classed(PUBLIC) & classed(PRIVATE)


async def test_the_mover_gets_every_private_field_and_a_spectator_none(node, monkeypatch):
    stack(monkeypatch, deck_dealing("ACCIDENT REFUEL", "GO"))
    game = await Game.start(node)
    await game.step("DISCARD KM_25", "PLAY GO")
    mover, _ = await game.turn()
    for viewer, private in ((mover, classed(PRIVATE)), (node.spectator, set())):
        update = (await viewer.ListEvents(table_id=game.id)).update
        assert set(filled(update)) & classed(PRIVATE) == private


async def test_a_replays_view_is_a_spectators(node):
    game = await Game.start(node, seats=3)
    await game.step()
    await game.end()
    for user in game.users[:2]:
        replay = (await user.GetReplay(table_id=game.id)).replay
        assert replay.view == await node.spectator.view(game.id)
        await user.AnswerRematch(table_id=game.id, accept=True)
