import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_lab._support.decoding import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@given(text=st.text())
def test_unicode_is_read_exactly_however_little_it_looks_like_prose(encoding, text):
    assert decode(f"a{text}".encode(encoding)) == (f"a{text}", None)


@pytest.mark.parametrize("name", ["Muñoz", "Søren", "O’Neil", "Bö", "Œuvre", "Þór"])
def test_a_single_name_in_windows_1252_is_read_as_that(name):
    assert decode(name.encode("cp1252")) == (name, "cp1252")


def test_a_declaration_inside_the_text_is_not_believed():
    text = '<meta charset="windows-1252"> Zoë'
    assert decode(text.encode()) == (text, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_end_of_a_large_file_counts_too(encoding):
    text = "a" * 11_000_000 + "Zoë’s"  # the library treats files above 10 MB differently
    is_exact = decode(text.encode(encoding)).text == text  # pytest would be slow to show a difference
    assert is_exact


@given(st.binary())
def test_bytes_that_are_not_unicode_can_be_written_back_unchanged(rest):
    data = b"\xe9," + rest
    text, code_page = decode(data)
    assert text.encode(code_page) == data


def test_an_empty_file_is_empty_text():
    assert decode(b"") == ("", None)
