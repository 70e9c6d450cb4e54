"""A finished race, command by command, for stepping through it without knowing the rules."""

from collections.abc import Iterator

from grandprix import v1 as pb
from grandprix import wire
from grandprix_server.tables.absence import NOBODY_AWAY
from grandprix_server.tables.live import LiveTable
from grandprix_server.tables.table import Table
from grandprix_server.tables.views import Views


def frames_of(live: LiveTable) -> Iterator[pb.Frame]:
    """From the deal to the finish. They show every hand."""
    commands = [pb.Update.FromString(row).events for row in live.rows]
    table, views = Table.before(live.table.lobby.setup, commands[0][0]), Views(live.table_id)
    for events in filter(None, commands):
        table = table.after(events)
        if race := table.race:
            views.draw(table, table.first_deadline, NOBODY_AWAY, 0)
            hands = [race.view(seat).hand for seat in range(race.options.seats)]
            yield pb.Frame(
                view=views.view(None),
                hands=[pb.Hand(cards=wire.enums(hand)) for hand in hands],
            )
            if race.result:
                return
