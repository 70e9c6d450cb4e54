"""Running a server as a process: the event loop, signals, and the process's own settings."""

import asyncio
import gc
import os
import signal
import sys
from contextlib import suppress

import structlog

from grandprix_server import logs
from grandprix_server.clock import Clock
from grandprix_server.server import Server
from grandprix_server.settings import Settings

log = structlog.get_logger()


def serve(settings: Settings) -> None:
    """Until SIGTERM or Ctrl-C. Raises OperatorError if it can't start."""
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is a certificate to reload
    logs.configure(settings.log_level)
    _allow_many_connections()
    hand_over_in_batches()
    try:
        from uvloop import run
    except ImportError:
        asyncio.run(_serve(settings))
    else:
        run(_serve(settings))


async def _serve(settings: Settings) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for signum in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):  # Windows
            loop.add_signal_handler(signum, stopping.set)
    server = await Server.start(settings, Clock())
    if sys.platform != "win32":
        loop.add_signal_handler(signal.SIGHUP, _reload_certificate, server)
    # Moves make much garbage but few cycles, and what start-up made lives for good.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
    try:
        await stopping.wait()
    finally:
        log.info("stopping")
        await server.stop()
        log.info("stopped")


def _reload_certificate(server: Server) -> None:
    if server.certificate:
        server.certificate.reload()
    else:
        log.info("there is no certificate to reload")


def hand_over_in_batches() -> None:
    """Each message passes through three of gRPC's threads. Under Linux's batch policy a thread that
    is woken doesn't interrupt the one that woke it, which saves most of the switches between them.
    """
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))  # new threads inherit it


def _allow_many_connections() -> None:
    """The usual soft limit is 1,024 open files."""
    if sys.platform != "win32":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
