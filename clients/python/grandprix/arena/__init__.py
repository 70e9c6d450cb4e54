"""Races between bots with no server, and what their scores are worth. Private: use the commands."""

from grandprix.arena.match import Match as Match
from grandprix.arena.statistics import score as score
from grandprix.arena.workers import run as run
