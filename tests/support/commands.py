"""The `grandprix` command, pointed at a test's own server and its own folder."""

import os
import subprocess

from click.testing import CliRunner
from pexpect.fdpexpect import fdspawn

from grandprix.cli import main
from tests.support.process import BIN, clean_environment


class Commands:
    def __init__(self, address, folder):
        self.folder = folder
        self.settings = {
            "GRANDPRIX_SERVER": address,
            "GRANDPRIX_CONFIG_DIR": str(folder / "config"),
        }
        self.environment = clean_environment(
            **self.settings, TERM="xterm-256color", PYTHONUTF8="1", COLUMNS="80", LINES="24"
        )
        self._processes, self._terminals = [], []

    def run(self, *arguments, **options):
        """In this process, which is quick."""
        arguments = list(map(str, arguments))
        return CliRunner().invoke(
            main,
            arguments,
            env=self.settings,
            prog_name="grandprix",
            catch_exceptions=False,
            **options,
        )

    def error(self, *arguments):
        """The one line of a command that must fail."""
        result = self.run(*arguments)
        assert result.exit_code != 0
        assert result.stderr.startswith("grandprix: ")
        assert result.stderr.count("\n") == 1
        return result.stderr

    def start(self, *arguments, stdin=subprocess.DEVNULL):
        """As a process, whose `output()` is all that it has written so far."""
        path = self.folder / f"output-{len(self._processes)}"
        with path.open("wb") as file:
            process = subprocess.Popen(
                [BIN / "grandprix", *arguments],
                stdin=stdin,
                stdout=file,
                stderr=file,
                env=self.environment,
                cwd=self.folder,
            )
        process.output = lambda: path.read_text(encoding="utf-8", errors="replace")
        self._processes.append(process)
        return process

    def terminal(self, *arguments):
        """In a pseudo-terminal. Not by pexpect.spawn, whose fork gRPC's threads can crash."""
        ours, theirs = os.openpty()
        # A session's leader that opens a terminal makes it its own, and so gets its Ctrl-C.
        command = [
            "sh",
            "-c",
            'exec "$@" <>"$0"',
            os.ttyname(theirs),
            BIN / "grandprix",
            *arguments,
        ]
        child = fdspawn(ours, encoding="utf-8", timeout=60, use_poll=True)
        child.process = subprocess.Popen(
            command, stdout=theirs, stderr=theirs, env=self.environment, start_new_session=True
        )
        os.close(theirs)
        self._processes.append(child.process)
        self._terminals.append(child)
        return child

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
        for child in self._terminals:
            child.close()
