"""Train the expert: `python -m scripts.train`. It needs GCC or Clang."""

import tempfile
from pathlib import Path

import click

from scripts.train.trainer import RACES, SEED, WEIGHTS, build, train


@click.command(help=__doc__)
@click.option("--cars", type=click.IntRange(2, 4), multiple=True, help="Default: 2, 3 and 4.")
@click.option("--races", type=click.IntRange(1, 10**9), help="Default: as for the shipped weights.")
@click.option("--seed", type=click.IntRange(0, 2**63), default=SEED, show_default=True)
@click.option("--out", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(cars: tuple[int, ...], races: int | None, seed: int, out: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder))
        for count in cars or RACES:
            module = train(program, count, races or RACES[count], seed)
            ((out or WEIGHTS) / f"cars_{count}.py").write_text(module)


main()
