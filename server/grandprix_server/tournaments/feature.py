"""What tournaments add to a node."""

from functools import partial

from grandprix_server.core.facts import Fact
from grandprix_server.core.outbox import DurableFact
from grandprix_server.players.accounts import PlayerErased, PlayerSuspended
from grandprix_server.rpc.node import Feature, Node, Personal, Restoring
from grandprix_server.tables.access import Access
from grandprix_server.tables.facts import TournamentTableClosed
from grandprix_server.tournaments import export, oversight, records, rounds
from grandprix_server.tournaments.access import TournamentAccess
from grandprix_server.tournaments.check import check
from grandprix_server.tournaments.director import Director
from grandprix_server.tournaments.records import TournamentChanged
from grandprix_server.tournaments.service import TournamentService
from grandprix_server.tournaments.standings import Boards


def feature(node: Node) -> Feature:
    director, boards = node.part(Director), node.part(Boards)
    node.part(Access).hosts = node.part(TournamentAccess)

    def hear(changed: Fact) -> None:
        director.hear(changed)
        boards.hear(changed)

    async def erase(erased: DurableFact) -> None:
        await director.drop_out(erased)
        await oversight.erase_names(node.store, erased.about)

    async def restore(restoring: Restoring) -> None:
        await node.database.write(rounds.abandon_unmade)
        await oversight.close_ended_series(node, restoring)

    return Feature(
        services=[TournamentService(node)],
        stores={
            "tournaments": Personal.ANONYMOUS,
            "entrants": Personal.ANONYMOUS,
            "rounds": Personal.ANONYMOUS,
            "round_races": Personal.ANONYMOUS,
        },
        chores=[
            (0.2, boards.refresh),
            (1, director.start_what_is_due),
            (3, director.look_at_rounds),
        ],
        hears={TournamentChanged: hear, TournamentTableClosed: hear},
        acts_on={PlayerErased: erase, PlayerSuspended: director.drop_out},
        forget_before=partial(records.forget_before, node.database),
        export=partial(export.files, node.database),
        check=partial(check, node.database),
        restore=restore,
        stop=director.stop,
    )
