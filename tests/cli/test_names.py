"""A name is found however its accents were typed."""

from contextlib import closing

from grandprix import Client

COMPOSED, COMBINING = "Zo\u00eb \u0390", "Zoe\u0308 \u03b9\u0308\u0301"


def test_an_invitee_is_found_whatever_the_case_and_the_accents(commands, shared_server):
    with Client(shared_server.grpc) as one, Client(shared_server.grpc) as twin:
        ids = [client.register(COMPOSED).player_id for client in (one, twin)]
        with closing(one.watch_my_tables()) as first, closing(twin.watch_my_tables()) as second:
            next(first), next(second)  # online
            for typed in (COMBINING, COMBINING.upper(), COMPOSED):
                error = commands.error("play", "--invite", typed)
                assert all(player_id in error for player_id in ids)


def test_ones_own_tables_are_found_by_a_name_with_combining_accents(commands):
    commands.error("play", "--name", COMPOSED, "--resume")  # which registers
    assert commands.run("tables", "--name", COMBINING).exit_code == 0
