import pytest

from ml_lab._support.files import atomic_write, replace_file


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "new folder" / "marks.csv"
    replace_file(path, b"old")

    def write_half():
        with atomic_write(path) as file:
            file.write(b"ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert {file.name: file.read_bytes() for file in path.parent.iterdir()} == {"marks.csv": b"old"}
    replace_file(path, b"new")
    assert {file.name: file.read_bytes() for file in path.parent.iterdir()} == {"marks.csv": b"new"}
