"""What the server does at a table unasked: bots' moves, timeouts and expiry."""

import structlog

from grandprix_server import metrics
from grandprix_server.clock import Clock
from grandprix_server.concurrency import spawn
from grandprix_server.eventlog.scheduler import Scheduler
from grandprix_server.storage.node_health import NodeHealth
from grandprix_server.tables import lifecycle, racing
from grandprix_server.tables.bots import BotTurns
from grandprix_server.tables.live import LiveTable

log = structlog.get_logger()


class Timekeeper(Scheduler[LiveTable]):
    def __init__(self, clock: Clock, health: NodeHealth) -> None:
        super().__init__(clock)
        self._health = health
        self._bots = BotTurns(lambda live, error: self.give_up(live.table_id, error))

    def stop(self) -> None:
        super().stop()
        self._bots.stop()

    def _act(self, live: LiveTable, due_at: float) -> None:
        if live.table.bot_to_move:
            self._bots.add(live)
        else:
            spawn(self._enforce(live, due_at))

    async def _enforce(self, live: LiveTable, due_at: float) -> None:
        try:
            if live.table.decision:
                await self._health.beat()  # an outage that has just ended moves the deadline
                change = await live.run(lambda it: racing.time_out(it, self._health.outages))
                if not change.is_empty:
                    metrics.DEADLINE_LATENESS.observe(self._clock.now() - due_at)
            else:
                change = await live.run(lifecycle.expire)
        except Exception as error:
            self.give_up(live.table_id, error)
            return
        if change.is_empty:
            self.carry_on(live)

    def _report_fault(self, log_id: str, error: Exception) -> None:
        metrics.TABLE_FAULTS.inc()
        log.error("a table failed", table_id=log_id, exc_info=error)
