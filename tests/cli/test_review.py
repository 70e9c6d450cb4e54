"""`grandprix watch --step`."""

import re

import pexpect
import pytest

from grandprix import v1 as pb
from grandprix.cli.terminal import words
from grandprix.replay import decisions, read_replay, replay_of, write_replay
from grandprix_engine import Options, Race


@pytest.fixture
def saved(tmp_path):
    race = Race.start("suzuka", Options(distance_km=500))
    events = list(race.events)
    while race.decision:
        race = race.play(race.legal_moves[0])
        events += race.events
    path = tmp_path / "race.json"
    write_replay(replay_of("suzuka", race.options, events, ["[b]Ann\x1b", "Bob"]), path)
    return path


def test_in_a_pipe_every_position_is_printed_with_both_hands_and_the_move(commands, saved):
    output = commands.run("watch", saved, "--step").stdout
    *pictures, finish = output.split(" GRAND PRIX ")[1:]
    for picture, (race, move) in zip(pictures, decisions(read_replay(saved)), strict=True):
        text = " ".join(picture.split())
        assert f"decision {race.decision.number} of {len(pictures)}" in text
        for seat, name in enumerate(("bAnn?", "Bob")):
            hand = ", ".join(words.card(card).plain for card in race.view(seat).hand)
            assert f"{name} {hand}" in re.sub(r"[][]", "", text)
        assert (f"[{words.card(move.card)}]" if move.card else "took the hit") in text
    assert "won!" in finish
    assert "\x1b" not in output
    assert commands.run("watch", saved).stdout == output


def test_keys_move_through_the_race(commands, saved):
    terminal = commands.terminal("watch", str(saved), "--step")
    terminal.expect_exact("decision 1 of")
    for keys, shown in [("\r", 2), ("\x1b[C", 3), ("b", 2), ("17\r", 17), ("\x1b[D", 16), ("S", 1)]:
        terminal.send(keys)
        terminal.expect_exact(f"decision {shown} of")
    terminal.send("999\r")
    terminal.expect_exact("won!")
    terminal.send(" q")
    assert terminal.expect_exact([pexpect.EOF, "Traceback"]) == 0
    assert terminal.process.wait(60) == 0


def test_a_table_is_stepped_through_once_it_has_finished(commands, rival):
    table_id = rival.create_table(bots=[pb.BOT_LEVEL_BEGINNER]).table_id
    assert "finish" in commands.error("watch", table_id, "--step")
    rival.resign(table_id)
    output = commands.run("watch", table_id, "--step").stdout
    assert ("Then: Rival resigned" in output, "Beginner won!" in output) == (True, True)


def test_what_cannot_be_stepped_through_is_one_line(commands, saved):
    assert "--step needs" in commands.error("watch", "--step")
    saved.write_text(saved.read_text().replace("CARD_GO", "CARD_REFUEL", 1))
    assert f"{saved}: " in commands.error("watch", saved, "--step")
