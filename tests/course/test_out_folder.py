import pytest

from ml_lab._support.errors import UserError
from ml_lab._support.files import write_files
from ml_lab.course.out_folder import publish


@pytest.fixture
def site(tmp_path):
    write_files(tmp_path / "first", {"index.html": b"1", "old/page.html": b"1"})
    write_files(tmp_path / "second", {"index.html": b"2", "new.html": b"2"})
    publish(tmp_path / "first", tmp_path / "site")
    return tmp_path / "site"


def test_a_second_run_replaces_our_files_and_keeps_the_users(site):
    (site / "CNAME").write_text("mine")
    publish(site.parent / "second", site)
    assert (site / "index.html").read_text() == "2"
    assert (site / "CNAME").read_text() == "mine"
    assert not (site / "old/page.html").exists()


@pytest.mark.parametrize("name", ["index.html", "new.html"])
def test_a_file_that_the_user_changed_or_made_is_never_overwritten(site, name):
    (site / name).write_text("mine")
    with pytest.raises(UserError, match=name):
        publish(site.parent / "second", site)
    assert (site / name).read_text() == "mine"
    assert (site / "old/page.html").exists()
