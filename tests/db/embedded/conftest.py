import pytest

from scoring.db.embedded.server import EmbeddedServer


@pytest.fixture
def home(tmp_path):
    tmp_path.chmod(0o700)
    home = tmp_path / ("a long name " * 9) / "50% 'of' \"医院\" $HOME"
    yield home
    EmbeddedServer(home).stop()
