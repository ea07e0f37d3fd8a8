import hashlib
import json

import pytest

from kgnli.io.errors import InputError
from kgnli.pipeline.downloads import fetch
from tests.helpers import write


def test_an_unknown_checksum_is_recorded_and_then_enforced(server, tmp_path, caplog):
    folder, url = server
    write(folder / "kg", "first")
    target = fetch(f"{url}/kg", None, tmp_path, "kg")
    digest = hashlib.sha256(b"first").hexdigest()
    assert json.loads((tmp_path / "checksums.json").read_text()) == {f"{url}/kg": digest}
    assert digest in caplog.text
    write(folder / "kg", "second")
    assert fetch(f"{url}/kg", None, tmp_path, "kg").read_text() == "first"
    target.unlink()
    with pytest.raises(InputError, match=rf"not {digest}.*checksums\.json"):
        fetch(f"{url}/kg", None, tmp_path, "kg")


@pytest.mark.parametrize(("name", "message"), [("kg", "SHA-256 is"), ("gone", "download failed .*404")])
def test_a_failed_download_keeps_the_earlier_file(server, tmp_path, name, message):
    folder, url = server
    write(folder / "kg", "new")
    earlier = write("downloads/kg", "earlier")
    with pytest.raises(InputError, match=message):
        fetch(f"{url}/{name}", "0" * 64, tmp_path, "kg")
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]
