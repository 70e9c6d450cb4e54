"""`grandprix replay`, `verify` and `tables`."""

import json

import httpx

from grandprix import Client
from grandprix import v1 as pb


def finished_race(client, **options):
    table = client.create_table(distance_km=500, bots=[pb.BOT_LEVEL_BEGINNER], **options)
    for view in client.turns(table.table_id):
        client.submit_move(view.table_id, view.decision.number, view.decision.legal_moves[0])
    return table


def test_a_race_is_written_and_verified_offline(commands, rival, tmp_path):
    table, path = finished_race(rival), tmp_path / "race.json"
    assert commands.run("replay", table.table_id, "-o", path).exit_code == 0
    text = commands.run("replay", table.invite_code.lower()).stdout
    assert text == path.read_text()
    sound = commands.run("verify", table.table_id).stdout
    assert sound.startswith("Sound")
    assert table.commitment.hex() in sound
    assert commands.run("verify", "-", input=text.encode("utf-16")).stdout == sound

    race = json.loads(text)
    played = next(event for event in race["events"] if "cardPlayed" in event)
    played["cardPlayed"]["card"] = "CARD_KM_200"
    path.write_text(json.dumps(race))
    assert f"{path}: event {played['seq']}: card_played" in commands.error("verify", path)
    assert "No such file" in commands.error("replay", table.table_id, "-o", tmp_path / "no" / "f")


def test_what_curl_saves_verifies(commands, rival, shared_server):
    table = finished_race(rival)
    rival.answer_rematch(table.table_id, accept=True)
    url = f"http://{shared_server.web}/grandprix.v1.GameService/GetReplay"
    saved = httpx.post(url, json={"tableId": table.table_id}, trust_env=False).content
    assert commands.run("verify", "-", input=saved).stdout.startswith("Sound")


def test_a_race_of_timeouts_verifies(commands, rival):
    table = rival.create_table(bots=[pb.BOT_LEVEL_EXPERT], move_timer=0.1, counter_timer=0.1)
    list(rival.turns(table.table_id))
    assert "Won by Expert" in commands.run("verify", table.table_id).stdout


def test_an_unfinished_race_has_no_replay(commands, rival):
    assert "finish" in commands.error("replay", rival.create_table().table_id)


def test_an_unlisted_race_is_found_with_a_stored_token(commands, rival):
    commands.error("play", "--resume")
    (path,) = (commands.folder / "config" / "players").iterdir()
    table = finished_race(rival, unlisted=True)
    assert "no table" in commands.error("verify", table.table_id)
    rival.token = json.loads(path.read_text())["token"]
    table = finished_race(rival, unlisted=True)
    assert commands.run("verify", table.table_id).stdout.startswith("Sound")
    assert table.table_id in commands.run("tables", "--mine", "--finished").stdout


def test_tables_lists_names_as_text(commands, rival):
    rival.register("[b]x[/b] :smile: [/]")
    _, table = rival.create_table(), rival.create_table(seats=3)
    listing = commands.run("tables", "--limit", 1)
    row = " ".join(listing.stdout.splitlines()[1].split())
    assert row == f"{table.table_id} waiting 500 km, rated [b]x[/b] :smile: [/], (free), (free)"
    assert "--limit" in listing.stderr


def test_an_export_resumes_and_verifies_as_a_whole(commands_for, server_process, tmp_path):
    commands, folder = commands_for(server_process.grpc), tmp_path / "a" / "b"
    with Client(server_process.grpc) as client:
        client.register("Ann")
        tables = [client.create_table(bots=[pb.BOT_LEVEL_BEGINNER]).table_id for _ in range(4)]
        for table_id in tables[1:]:
            client.resign(table_id)
        assert "3 new, 0 there" in commands.run("replay", "--finished", "--out", folder).stdout
        client.resign(tables[0])  # the oldest table finishes last
    (folder / f"{tables[2]}.json").unlink()
    assert "2 new, 2 there" in commands.run("replay", "--finished", "--out", folder).stdout
    assert sorted(path.stem for path in folder.iterdir()) == sorted(tables)
    assert commands.run("verify", folder).stdout.endswith("Sound: all 4.\n")

    first, second, *_ = sorted(folder.iterdir())
    first.write_text(first.read_text()[:-500])
    result = commands.run("verify", first, folder / "gone.json", second, tables[0])
    assert (result.exit_code, result.stderr) == (1, "grandprix: 2 of 4 failed\n")
    verdicts = [line.partition(": ")[2][:20] for line in result.stdout.splitlines()]
    assert verdicts == [
        "FAILED: it is cut sh",
        "FAILED: No such file",
        *["sound, won by Beginn"] * 2,
    ]


def test_a_folders_hidden_files_are_no_replays(offline, tmp_path):
    offline("arena random random --races 2 --save all --workers 1")
    (tmp_path / "replays/._race-1.json").write_bytes(b"\0\5\26\7")  # as macOS leaves on a drive
    status, said, _ = offline("verify replays")
    assert (status, said.splitlines()[-1]) == (0, "Sound: all 2.")


def test_a_replay_is_of_one_table_or_of_all(commands, tmp_path):
    for flags in ([], ["--finished"], ["--out", tmp_path], ["t", "--finished", "--out", tmp_path]):
        assert "either TABLE" in commands.error("replay", *flags)
    assert "no *.json" in commands.error("verify", tmp_path)


def test_listings_as_json(commands, rival):
    _, table = rival.create_table(), rival.create_table(seats=3)
    [listed] = json.loads(commands.run("tables", "--json", "--limit", 1).stdout)
    assert (listed["tableId"], listed["seats"][0]["name"]) == (table.table_id, "Rival")
    assert listed["seats"][1]["taken"] is False
    players = json.loads(commands.run("leaderboard", "--json", "--limit", 100).stdout)
    assert [each["playerId"] for each in players] == [p.player_id for p in rival.list_leaderboard()]
