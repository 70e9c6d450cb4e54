"""Train the expert: `python -m scripts.train`. It needs GCC or Clang."""

import tempfile
from pathlib import Path

import click

from scripts.train.trainer import RACES, SEED, WEIGHTS, build, train

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__)
@click.option("--cars", type=click.IntRange(2, 4), multiple=True, help="Default: 2, 3 and 4.")
@click.option("--races", type=click.IntRange(1, 10**9), help="Default: as for the shipped weights.")
@click.option("--seed", type=click.IntRange(0, 2**63), default=SEED, show_default=True)
@click.option("--out", type=FOLDER, default=WEIGHTS, help="Default: the engine's weights.")
@click.option("--keep", type=FOLDER, help="Save runs here, and go on with any that was stopped.")
def main(cars: tuple[int, ...], races: int | None, seed: int, out: Path, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        program = build(keep or Path(scratch))
        for count in cars or RACES:
            for name, module in train(program, count, races or RACES[count], seed).items():
                (out / name).write_text(module)


main()
