"""Files that are written whole or not at all, in folders that have one writer."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from card_envs.errors import InputError, require

DRAFTS = f".{'[0-9a-f]' * 32}.partial*"  # A pattern for what `replacing` leaves behind if it is killed.
LOCK = ".card-envs-lock"
_OUR_FILES = ".card-envs-files"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, whose contents `path` gets if the block succeeds.

    A link is written through, and a pipe or a device is written to. Neither is replaced.
    """
    if _is_stream(path):
        with tempfile.TemporaryDirectory() as folder:
            yield (draft := Path(folder, f"draft{path.suffix}"))
            path.write_bytes(draft.read_bytes())
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


def check_writable(path: Path | None) -> None:
    """Find out before the work, and without changing anything, that a file can be written."""
    if path is None:
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder, but a file is needed")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    if not _is_stream(path):
        nearest = next(folder for folder in Path(os.path.realpath(path)).parents if folder.exists())
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror} ({nearest})") from None


def reserve_files(folder: Path, names: Sequence[str], already_ours: bool = False) -> None:
    """Note that these files of the folder are ours to replace, unless one is there that we did not write."""
    listing = folder / _OUR_FILES
    ours = listing.read_text("utf-8").split() if listing.exists() else list(names) * already_ours
    for name in names:
        if name not in ours and os.path.lexists(folder / name):
            raise InputError(
                f"{folder / name} was not written by card-envs: move it, or choose another --out"
            )
    write_atomically(listing, "".join(f"{name}\n" for name in sorted({*ours, *names})))


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and keep a second writer out. The system lets go however this process ends."""
    require("train", "writing results", "filelock")
    from filelock import FileLock, Timeout

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but a folder is needed")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another process is working in {folder}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows deletes no open file, but there `release` does it.
            (folder / LOCK).unlink()
        lock.release()
