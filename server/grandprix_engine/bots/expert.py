"""The strongest level."""

from grandprix_engine.bots.intermediate import Intermediate


class Expert(Intermediate):
    pass
