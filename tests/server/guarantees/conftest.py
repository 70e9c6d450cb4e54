import pytest

from tests.support.history import History


@pytest.fixture(params=["grpc", "web", "socket"])
def transport(request):
    return request.param


@pytest.fixture
def history():
    return History()
