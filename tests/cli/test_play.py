"""`grandprix play` and `watch`, through a pseudo-terminal."""

import asyncio
import re
import subprocess
import termios

import pexpect

from grandprix import Client
from grandprix import v1 as pb
from grandprix_engine import Action, Card, Options, Race
from tests.support.clock import SkippingClock
from tests.support.node import Node
from tests.support.waiting import wait_until

CTRL_C = "\x03"
LEAVES_THE_SCREEN = "\x1b[?1049l"
QUICK = ["--bot-delay", "0", "--counter-attack", "automatic"]


def seed_where(wanted, seats=2):
    """A deal in which seat 0 starts, and the hands are as wanted."""
    for seed in map(str, range(100_000)):
        race = Race.start(seed, Options(seats))
        if race.decision.seat == 0 and wanted(*(race.view(seat).hand for seat in range(seats))):
            return seed
    raise AssertionError("no such deal")


def table_of(child):
    child.expect(r"table (t\w+)")
    return child.match[1]


def number_of(view, action, card):
    """As the hand shows them: plays, then discards, each in the cards' order."""
    shown = sorted({(move.action, move.card) for move in view.decision.legal_moves})
    return str(1 + shown.index((action, card)))


def move(client, table_id, action, card=0, **target):
    view = next(client.turns(table_id))
    client.submit_move(table_id, view.decision.number, pb.Move(action=action, card=card, **target))


def as_player(commands, client):
    (path,) = (commands.folder / "config" / "players").iterdir()
    client.token = re.search(r'"token": "(.*)"', path.read_text())[1]


def finish(child, status=0):
    child.expect_exact(LEAVES_THE_SCREEN)
    child.expect(pexpect.EOF)
    assert child.process.wait(60) == status
    assert "Traceback" not in child.before
    return child.before


def test_with_no_arguments_it_is_500_km_against_a_beginner(commands, rival):
    child = commands.terminal("play")
    view = rival.get_table(table_of(child))
    assert (view.options.distance_km, view.seats[1].bot_level) == (500, pb.BOT_LEVEL_BEGINNER)
    child.expect("Your turn")
    for mistake in ("seven", "99", "²"):
        child.sendline(mistake)
        child.expect_exact(f"'{mistake}' is not a choice")
    child.sendline("?")
    child.expect("exact distance")
    child.send(CTRL_C)
    assert "grandprix play --resume" in finish(child, status=130)
    assert termios.tcgetattr(child.child_fd)[3] & termios.ECHO

    child = commands.terminal("play", "--resume")
    assert table_of(child) == view.table_id
    child.sendline("r")
    child.expect("Retire your car")
    child.sendline("2")
    child.expect("Rematch")
    child.sendline("1")
    child.expect(rf"table (?!{view.table_id})t\w+")
    child.sendline("q")
    finish(child)


def test_a_whole_race_through_a_server_restart(commands_for, server_process):
    child = commands_for(server_process.grpc).terminal("play", "--seed", "monza", *QUICK)
    child.expect("Your turn")
    server_process.kill()
    child.expect("Reconnecting")
    server_process.start()
    while child.expect([r"Type its number\.[^>]*> █", "Rematch"]) == 0:
        child.sendline("1")
        child.expect("> █")
    child.sendline("2")
    left_on_screen = finish(child)
    assert re.search(r"1\. .*\d+ km.*\n.*[12]\. .*\d+ km", left_on_screen)


def test_targets_counters_and_a_name_full_of_markup(commands, rival, shared_server):
    seed = seed_where(
        lambda mine, second, third: (
            {Card.GO, Card.GIANT_TANK, Card.RED_FLAG} <= set(mine)
            and {Card.GO, Card.OUT_OF_FUEL} <= set(second)
            and Card.GO in third
        ),
        seats=3,
    )
    child = commands.terminal("play", "--seats", "3", "--seed", seed, "--counter-timer", "60")
    child.expect(r"--join ([\w-]+)")
    code = child.match[1]
    with Client(shared_server.grpc) as third, Client(shared_server.grpc) as me:
        as_player(commands, me)
        third.register("[/b]:smile:")
        table_id = rival.join_table(invite_code=code).table_id
        third.join_table(table_id)

        def choose(action, card):
            view = next(me.turns(table_id))
            child.expect("Your turn")
            child.sendline(number_of(view, action, card))
            child.expect("Waiting for|on whom")

        choose(Action.PLAY, Card.GO)
        move(rival, table_id, pb.ACTION_PLAY, pb.CARD_GO)
        move(third, table_id, pb.ACTION_PLAY, pb.CARD_GO)
        choose(Action.PLAY, Card.RED_FLAG)
        child.expect_exact("[/b]:smile:")
        child.sendline("2")
        assert next(third.turns(table_id)).decision.attack == pb.CARD_RED_FLAG
        move(third, table_id, pb.ACTION_ACCEPT)
        move(rival, table_id, pb.ACTION_PLAY, pb.CARD_OUT_OF_FUEL, target=0)
        child.expect("Counter with")
        child.sendline("1")
        child.expect("countered with")
        assert me.get_table(table_id).seats[0].car.protections == [pb.CARD_GIANT_TANK]


def test_with_nothing_to_counter_with_it_accepts_by_itself(commands, rival):
    seed = seed_where(
        lambda first, mine: (
            Card.ACCIDENT in first and Card.GO in mine and not any(c.is_protection for c in mine)
        )
    )
    table = rival.create_table(seed=seed, unlisted=True)
    child = commands.terminal("play", "--join", table.invite_code)
    spare = next(card for card in next(rival.turns(table.table_id)).hand if card != Card.ACCIDENT)
    move(rival, table.table_id, pb.ACTION_DISCARD, spare)
    child.expect("Your turn")
    child.sendline("1")
    move(rival, table.table_id, pb.ACTION_PLAY, pb.CARD_ACCIDENT, target=1)
    child.expect("nothing to counter with")
    child.expect("ACCIDENT")
    assert not any(
        each.HasField("decision_timed_out") for each in rival.list_events(table.table_id).events
    )


async def test_what_was_typed_before_a_deadline_does_not_answer_the_next_turn(
    commands_for, tmp_path
):
    node = await Node(str(tmp_path / "db"), SkippingClock()).start()
    flags = ["--move-timer", "3000", "--seed", seed_where(lambda *_: True), *QUICK]
    child = commands_for(str(node.settings.grpc)).terminal("play", *flags)
    try:
        await asyncio.to_thread(child.expect, r"Your turn.*(49:\d\d|50:00)")
        child.send("1")
        await asyncio.to_thread(child.expect, r"> (\x1b\[1m)?1")
        node.clock.skip(3000)
        await asyncio.to_thread(child.expect, "Your turn.*Time ran out")
        child.sendline("")
        await asyncio.to_thread(child.expect, "moved on while you typed")
    finally:
        await node.close()


def test_in_a_pipe_each_line_answers_a_question_and_a_spectator_follows(commands, rival):
    table = rival.create_table(organize=True, bots=[pb.BOT_LEVEL_BEGINNER], counter_attack=2)
    watcher = commands.start("watch", table.table_id)
    player = commands.start(
        "play", "--name", "Ann", "--join", table.table_id, stdin=subprocess.PIPE
    )
    wait_until(lambda: "took seat" in watcher.output())
    player.communicate(b"oops\r\n1\r\n1\nr\n2\nq\n", timeout=60)
    assert (player.returncode, watcher.wait(60)) == (0, 0)
    assert "'oops' is not a choice" in player.output()
    assert "You drew" in player.output()
    assert "Ann resigned" in watcher.output()
    assert "Beginner won!" in watcher.output()
    assert "drew" not in watcher.output()
    assert "\x1b" not in player.output() + watcher.output()
    assert rival.get_table(table.table_id).closed  # leaving declined the rematch


def test_a_pipes_last_line_needs_no_newline(commands, rival):
    table = rival.create_table(organize=True, bots=[pb.BOT_LEVEL_BEGINNER], counter_attack=2)
    player = commands.start(
        "play", "--name", "Ann", "--join", table.table_id, stdin=subprocess.PIPE
    )
    player.communicate(b"r\r\n2", timeout=60)
    assert player.returncode == 0
    assert rival.get_table(table.table_id).seats[0].retired
