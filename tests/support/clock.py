import asyncio

from grandprix_server.clock import Clock


class SkippingClock(Clock):
    """Runs like a real clock, and can jump ahead, firing the timers that it passes."""

    def __init__(self):
        self._skipped = 0.0
        self._timers = set()

    def now(self):
        return super().now() + self._skipped

    def elapsed(self):
        return super().elapsed() + self._skipped

    def call_at(self, when, callback):
        return _Timer(self, when, callback)

    def skip(self, seconds):
        self._skipped += seconds
        for timer in sorted(self._timers, key=lambda timer: timer.when):
            timer.set()


class _Timer:
    def __init__(self, clock, when, callback):
        self.when, self._clock, self._callback, self._handle = when, clock, callback, None
        self.set()

    def set(self):
        self.cancel()
        self._clock._timers.add(self)
        delay = max(0, self.when - self._clock.now())
        self._handle = asyncio.get_running_loop().call_later(delay, self._fire)

    def cancel(self):
        self._clock._timers.discard(self)
        if self._handle:
            self._handle.cancel()

    def _fire(self):
        self.cancel()
        self._callback()
