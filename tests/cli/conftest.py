import pytest
from helpers import Muster


@pytest.fixture
def muster(build, tmp_path):
    return Muster(build, tmp_path)
