"""The text in a file, whatever its name, packing and encoding, and which of its lines are comments."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import charset_normalizer
import pyarrow as pa

from suite.core.errors import SuiteError

# Left to choose among all code pages, the detector takes a short Western table for a Baltic or an Asian one.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
SAMPLE_BYTES = 1 << 20
BLOCK_CHARACTERS = 1 << 18
MOST_PACKINGS, MOST_LINES_IN_A_CELL = 3, 100
DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
ZIP, TAR, OLD_EXCEL = b"PK\3\4", b"ustar", b"\xd0\xcf\x11\xe0"
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
# A spreadsheet's errors, such as #N/A, are cells.
COMMENT_MARK = r"#(?!N/A|[A-Z/0]+[!?])"


def _as_windows_1252(error: Any) -> tuple[str, int]:
    """A file can be ASCII for longer than any sample, and only then show that it is not UTF-8."""
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error("windows-1252", _as_windows_1252)


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        if (start := file.read(4)) != ZIP:
            return start == OLD_EXCEL
        return not WORKBOOK_PARTS.isdisjoint(zipfile.ZipFile(file).namelist())


@contextmanager
def unpacked(path: Path) -> Iterator[io.BufferedReader]:
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        for _ in range(MOST_PACKINGS):
            if (inner := _contents(file, path, stack)) is None:
                break
            file = stack.enter_context(io.BufferedReader(inner))
        yield file


def read_start(path: Path) -> tuple[str, str]:
    """The first whole lines, and the encoding."""
    with unpacked(path) as file:
        sample = file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES)
        # A line of UTF-16 ends one byte later.
        sample += file.read(1) if b"\0" in sample[-2:] and len(sample) % 2 else b""
    if sample.startswith((b"root\0", b"PAR1", b"\x89HDF", OLD_EXCEL)):
        raise SuiteError(f"{path} holds no text. If it is a packed spreadsheet, ROOT, Parquet or HDF5 file, unpack it.")
    matches = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=0.9)
    if not matches:
        raise SuiteError(f"{path} is not text in a known encoding. Save it as CSV in UTF-8.")
    # Valid UTF-8 is no accident, though a short table can look more like a language in another encoding.
    unicode = b"\0" not in sample and any({"ascii", "utf_8"} & {*match.could_be_from_charset} for match in matches)
    encoding = "utf-8-sig" if unicode else matches[0].encoding
    return sample.decode(encoding), encoding


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with unpacked(path) as file:
        yield io.TextIOWrapper(file, encoding, "windows-1252" if encoding == "utf-8-sig" else "strict", newline="")


class Uncommented(io.TextIOBase):
    """A table's text with its comment lines emptied, so that the rows keep their numbers.

    `is_cell` can say that a line's start, such as `#1.png`, is a first cell after all.
    """

    def __init__(self, file: IO[str], separator: str, is_cell: Callable[[str], bool]) -> None:
        self.file = file
        self.separator = separator
        self.is_cell = is_cell
        self.comments = 0
        self.has_quotes = False
        quoted_cell = rf'(?<![^\r\n{re.escape(separator)}]) *"[^"]*(?:""[^"]*)*"'
        indent = " " if separator == "\t" else r" \t"
        self.pattern = re.compile(rf"{quoted_cell}|(?<![^\r\n])[{indent}]*({COMMENT_MARK}[^\r\n]*)")

    def read(self, size: int | None = None) -> str:
        """The next whole lines, of whatever size."""
        block = self.file.read(BLOCK_CHARACTERS) + self.file.readline()
        quotes = block.count('"')
        self.has_quotes |= quotes > 0
        for _ in range(MOST_LINES_IN_A_CELL):
            if quotes % 2:
                block += (line := self.file.readline())
                quotes += line.count('"')
        # An empty block would end the file.
        return (self.pattern.sub(self._emptied, block) or "\n") if "#" in block else block

    def lines(self) -> Iterator[str]:
        while block := self.read():
            yield from io.StringIO(block, newline="")

    def _emptied(self, match: re.Match[str]) -> str:
        if match[1] is None or self.is_cell(match[1].partition(self.separator)[0].strip()):
            return match[0]
        self.comments += 1
        return ""


def _contents(file: io.BufferedReader, path: Path, stack: ExitStack) -> Any:
    """What a compressed file or an archive holds, and None for any other file."""
    start = file.peek(512)
    for magic, decompressor in DECOMPRESSORS.items():
        if re.match(magic, start):
            return decompressor(file)
    if start.startswith(ZIP):
        archive = stack.enter_context(zipfile.ZipFile(file))
        return archive.open(_only_table([name for name in archive.namelist() if not name.endswith("/")], path))
    if start[257:262] == TAR and b"\0" in start[:100]:
        tar = stack.enter_context(tarfile.TarFile(fileobj=file))
        return tar.extractfile(_only_table([member.name for member in tar if member.isfile()], path))
    return None


def _only_table(members: list[str], path: Path) -> str:
    names = {member: PurePosixPath(member).name.lower() for member in members}
    tables = [member for member, name in names.items() if not name.startswith((".", "readme", "licen"))]
    if len(tables) != 1:
        raise SuiteError(f"{path} holds {len(tables)} files and not one table: {', '.join(tables[:5])}. Unpack it.")
    return tables[0]
