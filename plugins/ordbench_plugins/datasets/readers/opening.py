"""Turns a path into bytes or UTF-8 text, whole or in blocks, within the limits."""

import io
import lzma
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

from pandas.io.common import get_handle, infer_compression

from ordbench import InputError
from ordbench_plugins.datasets import limits

BLOCK_BYTES = 1 << 23

_UNREADABLE = (
    *(OSError, EOFError, ValueError, ImportError),
    *(BadZipFile, lzma.LZMAError, tarfile.TarError, zlib.error),
)
_BLANK = ',;|" \t\r\n'


def without_packing(path: Path) -> Path:
    return path.with_suffix("") if infer_compression(str(path), "infer") else path


@contextmanager
def _opened(path: Path) -> Iterator[IO[Any]]:
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as opened:
            yield opened.handle
    except InputError:
        raise
    except _UNREADABLE as error:
        raise InputError(f"cannot read {path}: {error}") from error


def read_bytes(path: Path, text: bool = False) -> bytes:
    """The expanded file. One that may pass a limit is measured first, with none of it kept."""
    # Each cell takes a byte at least.
    small = min(limits.MOST_CELLS, limits.MOST_BYTES)
    with _opened(path) as file:
        limits.check_bytes(str(path), path.stat().st_size)
        block = file.read(small + 1)
        if not block:
            raise InputError(f"{path} is empty")
        if len(block) <= small:
            return block
        size = cells = 0
        while block:
            size, cells = size + len(block), cells + (_count_cells(block) if text else 0)
            limits.check_bytes(str(path), size)
            limits.check_cells(str(path), cells)
            if text and b"\n" not in block and b"\r" not in block:
                limits.check_row(str(path), len(block))
            block = file.read(BLOCK_BYTES)
    with _opened(path) as file:
        return file.read()


def _count_cells(block: bytes) -> int:
    # The first lines tell which mark parts the cells. Where none does, spaces do.
    opening = block[:100_000]
    mark = max((b",", b";", b"\t", b"|"), key=opening.count)
    return block.count(b"\n") + block.count(mark if mark in opening else b" ")


def read_text(path: Path, encoding: str) -> bytes:
    content = read_bytes(path, text=True)
    if encoding == "utf-8" and content.isascii():
        return content
    try:
        return content.decode(encoding).removeprefix("\N{BYTE ORDER MARK}").encode()
    except UnicodeError as error:
        row = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise _other_encoding(f"{path}, row {row}", encoding) from error


def _other_encoding(place: str, encoding: str) -> InputError:
    return InputError(
        f"{place}: the text is not {encoding}. Save it as UTF-8, or name its "
        "encoding, such as dataset.encoding=cp1252 or dataset.encoding=utf-16"
    )


def read_blocks(path: Path, encoding: str) -> Iterator[tuple[bytes, bool]]:
    """Blocks of whole rows, each with whether it is the last. The last holds all of any footer."""
    with _opened(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")
        try:
            block = _next_block(text, path)
            if not block:
                raise InputError(f"{path} is empty")
            while following := _next_block(text, path):
                is_tail = len(following) < BLOCK_BYTES or not following.strip(_BLANK)
                if is_tail and len(block) < 8 * BLOCK_BYTES:
                    block += following
                else:
                    yield block.encode(), False
                    block = following
        except UnicodeError as error:
            raise _other_encoding(str(path), encoding) from error
        yield block.encode(), True


def _next_block(text: IO[str], path: Path) -> str:
    parts = [text.read(BLOCK_BYTES), text.readline(limits.MOST_ROW_BYTES + 1)]
    limits.check_row(str(path), len(parts[1]))
    quotes, extra = sum(part.count('"') for part in parts), 0
    # An odd quote may open a cell with line breaks. If it never closes, it was an inch mark.
    while quotes % 2 and extra < limits.MOST_ROW_BYTES and parts[-1]:
        parts.append(text.readline(limits.MOST_ROW_BYTES))
        quotes, extra = quotes + parts[-1].count('"'), extra + len(parts[-1])
    return "".join(parts)
