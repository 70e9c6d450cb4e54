"""One call, as the operations see it."""

from dataclasses import dataclass

from grandprix import v1 as pb
from grandprix_server.api.turns import Turn
from grandprix_server.errors import CallError
from grandprix_server.tables.lobby import Occupant


@dataclass(slots=True)
class Call:
    method: str
    address: str
    """The client's, as the limits count it."""
    token_hash: bytes = b""
    caller: Occupant | None = None
    """None for a spectator."""
    table_id: str = ""
    """For the log, which leaves it out unless it looks like an id."""
    call_id: str = ""
    """Made when the call is first logged."""
    turn: Turn | None = None
    """The latest that it has taken."""

    @property
    def player(self) -> Occupant:
        """The caller of an operation that needs one."""
        if self.caller is None:
            raise self.token_required()
        return self.caller

    def token_required(self) -> CallError:
        message = (
            f"{self.method} needs 'authorization: Bearer <token>'; Register or SignIn gives one"
        )
        return CallError(pb.ERROR_REASON_TOKEN_REQUIRED, message)

    @property
    def viewer_id(self) -> str | None:
        return self.caller.player_id if self.caller else None

    @property
    def payer(self) -> str:
        """The player, or for a spectator the address."""
        return self.caller.player_id if self.caller else self.address
