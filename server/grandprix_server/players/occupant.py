"""Who makes a call, or sits in a seat."""

from typing import NamedTuple

from grandprix import v1 as pb


class Occupant(NamedTuple):
    """A player, or with a level and no id a built-in bot."""

    player_id: str
    name: str
    kind: pb.PlayerKind.ValueType
    bot_level: pb.BotLevel.ValueType = pb.BOT_LEVEL_UNSPECIFIED
