"""One viewer's cursor into a table's log. Nothing queues, so a stalled reader costs nothing."""

from collections.abc import Callable

from grandprix_server.clock import Clock
from grandprix_server.tables.live import LiveTable


class Feed:
    __slots__ = ("_clock", "_deadline_shown", "_on_news", "_player_id", "cursor", "live")

    def __init__(
        self,
        live: LiveTable,
        player_id: str | None,
        after_seq: int,
        clock: Clock,
        on_news: Callable[["Feed"], None],
    ) -> None:
        self.live = live
        self.cursor = after_seq
        self._player_id = player_id
        self._clock = clock
        self._on_news = on_news
        self._deadline_shown: float | None = None  # None until the first update
        live.watchers[self._wake] = player_id

    def _wake(self) -> None:
        self._on_news(self)

    def close(self) -> None:
        live = self.live
        del live.watchers[self._wake]
        live.used_at = self._clock.elapsed()
        if self._player_id and live.table.lobby.seat_of(self._player_id) is not None:
            live.watched_at[self._player_id] = self._clock.now()

    @property
    def ended(self) -> bool:
        """The table's last event has been taken."""
        table = self.live.table
        return table.lobby.closed_at is not None and self.cursor == table.seq

    def take(self) -> bytes | None:
        """The next Update, serialised: the first at once, then only when something has changed."""
        live, now = self.live, self._clock.now()
        table, deadline = live.table, live.deadline
        if self.cursor == table.seq and self._deadline_shown == deadline:
            return None
        update = live.views.update(table, live.rows, self.cursor, deadline, self._player_id, now)
        self.cursor, self._deadline_shown = table.seq, deadline
        return update

    def heartbeat(self) -> bytes:
        return self.live.views.heartbeat(self.cursor, self._clock.now())
