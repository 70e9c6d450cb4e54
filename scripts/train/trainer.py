"""Builds and runs self_play.c, and turns what it learns into modules of the engine."""

import platform
import shutil
import subprocess
from pathlib import Path

import click

HERE = Path(__file__).parent
WEIGHTS = HERE.parents[1] / "server/grandprix_engine/bots/weights"
YARDSTICK = HERE.parents[1] / "tests/benchmarks/yardstick"
RACES = {2: 1_893_360, 3: 252_160, 4: 603_440}
SEED = 1
LEG = 100_000
"""A run is saved after this many races."""


def build(folder: Path) -> Path:
    """Tuned to this CPU: another may round otherwise, and learn other weights as strong."""
    if not (compiler := shutil.which("cc")):
        raise click.ClickException("training needs a C compiler, and there is no cc on the PATH")
    program = folder / "self_play"
    flags = ["-O3", "-march=native", "-ffast-math", "-Wall", "-Wno-psabi"]
    if platform.machine() == "x86_64":
        flags.append("-mprefer-vector-width=512")
    subprocess.run([compiler, *flags, HERE / "self_play.c", "-o", program, "-lm"], check=True)
    return program


def train(program: Path, cars: int, races: int, seed: int) -> dict[str, str]:
    """The text of each module, by its file's name. It goes on with a run saved beside `program`."""
    run = program.with_name(f"{cars}-cars-{races}-races-seed-{seed}.run")

    def call(command: str, *arguments: object) -> str:
        words = map(str, [program, command, run, *arguments])
        done = subprocess.run([*words], stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            raise click.ClickException(f"self_play {command} ended with status {done.returncode}")
        return done.stdout

    if not run.exists():
        call("start", seed, YARDSTICK / f"cars_{cars}.txt")
    for until in [*range(LEG, races, LEG), races]:
        call("train", cars, races, until)
        click.echo(f"{cars} cars: {until} of {races} races", err=True)
    click.echo(f"{cars} cars: {call('rate', cars, max(12, races // 100))}", err=True, nl=False)
    flags = f"--cars {cars} --races {races} --seed {seed}"
    return {
        f"moves_{cars}.py": as_module(call("actor"), flags),
        f"chances_{cars}.py": as_module(call("critic"), flags),
    }


def as_module(learned: str, flags: str) -> str:
    def order(line: str) -> tuple[str, list[int]]:
        name, *values = line.partition(":")[0].split()
        return name, [*map(int, values)]

    rows = "".join(sorted(learned.splitlines(keepends=True), key=order))
    return (
        f'"""Written by `python -m scripts.train {flags}`."""\n\n'
        f'# ruff: noqa: E501\nWEIGHTS = """\n{rows}"""\n'
    )
