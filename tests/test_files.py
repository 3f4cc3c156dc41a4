import os
import stat

import pytest

from warppiece import _files
from warppiece._files import read_text
from warppiece._staging import atomic_writer


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_the_mark_is_dropped_and_line_ends_are_kept(encoding, tmp_path):
    (tmp_path / "text").write_bytes("\ufeffé\r\n😀\r\n".encode(encoding))
    assert read_text(tmp_path / "text") == "é\r\n😀\r\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xef\xbb\xbfa\nb\xff", "line 2: not valid UTF-8"),
        ("\u0a0a\nb\nc".encode("utf-16")[:-1], "line 3: not valid UTF-16"),
    ],
)
def test_bad_bytes_name_their_line(content, message, tmp_path):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(ValueError, match=f"text, {message}"):
        read_text(tmp_path / "text")


def test_what_cannot_be_read_says_why(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match=r"cannot read .*missing"):
        read_text(tmp_path / "missing")
    with pytest.raises(IsADirectoryError, match="is a folder"):
        read_text(tmp_path)
    monkeypatch.setattr(_files, "MAX_FILE_BYTES", 3)
    (tmp_path / "text").write_text("four")
    with pytest.raises(ValueError, match="larger than the limit"):
        read_text(tmp_path / "text")


def test_an_output_appears_only_when_whole_with_ordinary_permissions(tmp_path):
    with atomic_writer(tmp_path / "out") as file:
        file.write(b"whole")
        assert not (tmp_path / "out").exists()
    (tmp_path / "plain").touch()
    assert (tmp_path / "out").read_bytes() == b"whole"
    assert (tmp_path / "out").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path):
    (tmp_path / "out").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_writer(tmp_path / "out") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_link_is_written_through_and_permissions_are_kept(tmp_path):
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    with atomic_writer(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "real").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with atomic_writer(tmp_path / "pipe") as file:
            file.write(b"through")
        assert reader.read() == b"through"
    assert (tmp_path / "pipe").is_fifo()
