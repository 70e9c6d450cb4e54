"""What a method declares is what the gate does."""

import pytest

from grandprix.v1 import player_service_pb2
from grandprix_server.api.methods import methods_of


def test_a_method_without_a_declaration_stops_the_start():
    class Forgetful:
        async def register(self, call, request): ...

    service = player_service_pb2.DESCRIPTOR.services_by_name["PlayerService"]
    with pytest.raises(TypeError, match=r"Forgetful\.register needs an @rpc declaration"):
        list(methods_of(service, Forgetful()))
