import functools
import hashlib
import http.server
import threading
from dataclasses import replace

import pytest

from mcnet.errors import InputError
from mcnet.imaging.weights import HD_BET, HIPPODEEP


@pytest.fixture
def served(tmp_path, monkeypatch):
    """HD-BET's weights, as if published by a local server whose folder is `tmp_path`."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        url = f"http://127.0.0.1:{server.server_port}/0.model"
        yield replace(HD_BET, url=url, sha256=hashlib.sha256(b"weights").hexdigest())
        server.shutdown()


def test_the_weights_are_downloaded_once(served, tmp_path):
    (tmp_path / "0.model").write_bytes(b"weights")
    assert served.find(None).read_bytes() == b"weights"
    (tmp_path / "0.model").unlink()
    assert served.find(None).read_bytes() == b"weights"


@pytest.mark.parametrize("content", [None, b"something else"])
def test_a_failed_download_gives_both_remedies(served, tmp_path, content):
    if content:
        (tmp_path / "0.model").write_bytes(content)
    with pytest.raises(InputError, match=r"Fetch http.*hd_bet_weights=.*brain_extraction=deepbet"):
        served.find(None)
    assert not served.cache_file.exists()


@pytest.mark.parametrize("weights", [HD_BET, HIPPODEEP])
def test_a_folder_with_another_file_is_refused(tmp_path, weights):
    (tmp_path / weights.file_name).write_bytes(b"other")
    with pytest.raises(InputError, match="not the published file"):
        weights.find(str(tmp_path))
