import pytest

from kgnli.io.checksums import CHECKSUMS, verify_checksums, write_checksums
from kgnli.io.errors import InputError


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "parts").mkdir()
    for name in ("manifest.json", "parts/one.npy"):
        (tmp_path / name).write_bytes(name.encode() * 20)
    write_checksums(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["manifest.json", "parts/one.npy", CHECKSUMS])
@pytest.mark.parametrize("damage", ["changed", "cut", "deleted"])
def test_the_damaged_file_is_named_with_the_remedy(folder, name, damage):
    verify_checksums(folder, "Build it again.")
    path, content = folder / name, bytearray((folder / name).read_bytes())
    content[40] ^= 1
    path.write_bytes(content[:30] if damage == "cut" else content)
    if damage == "deleted":
        path.unlink()
    with pytest.raises(InputError, match=r"damaged.*Build it again") as caught:
        verify_checksums(folder, "Build it again.")
    assert caught.value.file == path


def test_files_that_were_added_or_not_asked_for_are_not_read(folder):
    (folder / ".DS_Store").touch()
    verify_checksums(folder, "")
    (folder / "parts/one.npy").unlink()
    verify_checksums(folder, "", only=["manifest.json"])
