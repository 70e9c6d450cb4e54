"""Builds and runs self_play.c, and turns what it learns into a module of the engine."""

import shutil
import subprocess
from pathlib import Path

import click

from grandprix_engine.bots.network import SCALE

HERE = Path(__file__).parent
WEIGHTS = HERE.parents[1] / "server/grandprix_engine/bots/weights"
RACES = {2: 700_000, 3: 600_000, 4: 1_500_000}
SEED = 1


def build(folder: Path) -> Path:
    """Tuned to this CPU: another may round otherwise, and learn other weights as strong."""
    if not (compiler := shutil.which("cc")):
        raise click.ClickException("training needs a C compiler, and there is no cc on the PATH")
    program = folder / "self_play"
    flags = ["-O3", "-march=native", "-ffast-math", "-Wall", "-Wno-psabi"]
    subprocess.run([compiler, *flags, HERE / "self_play.c", "-o", program, "-lm"], check=True)
    return program


def train(program: Path, cars: int, races: int, seed: int) -> str:
    command = [str(program), "train", str(cars), str(races), str(seed)]
    learned = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return as_module(learned, f"--cars {cars} --races {races} --seed {seed}")


def as_module(learned: str, flags: str) -> str:
    rows = []
    for line in learned.splitlines():
        label, _, weights = line.partition(":")
        name, *values = label.split()
        whole = " ".join(str(round(float(weight) * SCALE)) for weight in weights.split())
        rows.append((name, [*map(int, values)], f"{label}: {whole}\n"))
    return (
        f'"""Written by `python -m scripts.train {flags}`."""\n\n'
        f'# ruff: noqa: E501\nWEIGHTS = """\n{"".join(row[-1] for row in sorted(rows))}"""\n'
    )
