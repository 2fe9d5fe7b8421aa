import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from helpers import write_files

import kgalign
from kgalign.io.benchmarks import catalog, download

FILES = {"kg/facts": "a\tr\tb\n", "links": "a\tb\n"}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local server, and the benchmark "tiny" that it holds."""
    handler = partial(SimpleHTTPRequestHandler, directory=write_files(tmp_path / "served", FILES))
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        sums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in FILES.items()}
        layout = catalog.layouts()[0]
        layout.downloads["tiny"] = catalog.Download(url=url, sha256=sums)
        monkeypatch.setattr(download, "layouts", lambda: [layout])
        monkeypatch.setenv("KGALIGN_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield url
        server.shutdown()


def test_a_download_is_whole_or_not_there_and_goes_on_where_it_was(mirror, tmp_path):
    served, output = tmp_path / "served", tmp_path / "tiny"
    for content, message in ((None, "cannot fetch .*404"), ("changed", "links: its checksum")):
        (served / "links").write_text(content) if content else (served / "links").unlink()
        with pytest.raises(kgalign.KgalignError, match=message):
            kgalign.download("tiny", output)
        assert not output.exists()
    write_files(served, FILES | {"kg/facts": "not fetched again"})
    assert kgalign.download("tiny", output) == output
    assert {name: (output / name).read_text() for name in FILES} == FILES
    with pytest.raises(kgalign.KgalignError, match="will not overwrite"):
        kgalign.download("tiny", output)


def test_a_mirror_is_held_to_the_same_checksums(mirror, tmp_path):
    write_files(tmp_path / "served", {"copy/ent_ids_1": "other"})
    with pytest.raises(kgalign.KgalignError, match="copy/ent_ids_1: its checksum"):
        kgalign.download("dbp15k-fr-en", tmp_path / "out", mirror=f"{mirror}/copy/")
    with pytest.raises(kgalign.KgalignError, match="choose one of dbp15k-fr-en"):
        kgalign.download("other")
