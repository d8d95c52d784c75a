"""The rows of a trace's file, which may be compressed, use any of four separators, and have titles
above its header."""

import codecs
import csv
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter
from typing import IO, NamedTuple

from .. import trace_format
from ..trace_format import COLUMNS
from . import BadInput

HEADER_WITHIN_LINES = 1000
LONGEST_LINE = 1 << 20
BLANKS = " \t"
_NEEDED = "it needs the columns time_ns, id, delay_ns and event"
_TOO_LARGE = "the trace is larger than 4 GiB: shorten it with head -n"


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    if file.seek(0, io.SEEK_END) > trace_format.MOST_BYTES:
        raise BadInput(_TOO_LARGE)
    file.seek(0)
    start = file.read(6)
    file.seek(0)
    if start == b"\xfd7zXZ\0":
        return lzma.open(file)
    return gzip.open(file) if start[:2] == b"\x1f\x8b" else file  # type: ignore[return-value]


def _blocks(file: IO[bytes]) -> Iterator[str]:
    """The text in pieces of whole lines, each line ending in "\\n". Only a last piece of one line
    may lack that."""
    unpacked = _unpacked(file)
    decoder = io.IncrementalNewlineDecoder(
        codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), translate=True)
    rest, size = "", 0
    try:
        while block := unpacked.read(LONGEST_LINE):
            if (size := size + len(block)) > trace_format.MOST_BYTES:
                raise BadInput(_TOO_LARGE)
            lines, line_end, rest = (rest + decoder.decode(block)).rpartition("\n")
            yield lines + line_end
            # After a power cut, a file can end in any number of blocks that were never written.
            rest = rest.rstrip("\0") + "\0" * rest.endswith("\0")
            if len(rest) > LONGEST_LINE:
                raise BadInput("a line is longer than 1 MiB, so this is no trace")
    except (EOFError, lzma.LZMAError, gzip.BadGzipFile, zlib.error) as error:
        raise BadInput(f"the file is damaged or cut off ({error})") from None
    yield (rest + decoder.decode(b"", final=True)).rstrip("\0")


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]  # Of all its cells. Those of our columns are spelled as in COLUMNS.

    def columns_found(self) -> int:
        return len(set(COLUMNS) & set(self.names))


def _as_header(text: str, line: int, separator: str) -> Header:
    """Only letters and digits count, so that "Time (ns)" is time_ns."""
    spelled = {name.replace("_", ""): name for name in COLUMNS}
    [cells] = csv.reader([text], delimiter=separator, skipinitialspace=True)
    return Header(line, separator,
                  [spelled.get(re.sub("[^a-z0-9]", "", cell.lower()), "") for cell in cells])


def find_header(file: IO[bytes]) -> Header:
    """Reads only the file's start, so a large file that is no trace is refused at once."""
    csv.field_size_limit(2 * LONGEST_LINE)
    closest, line = Header(0, ",", []), 0
    lines = (text for block in _blocks(file) for text in io.StringIO(block))
    for line, text in enumerate(islice(lines, HEADER_WITHIN_LINES), 1):
        if "\0" in text:
            raise BadInput(f"line {line}: this is UTF-16, a workbook or an archive, not plain "
                           "text: save it as CSV in UTF-8")
        version = re.search(f"{trace_format.FORMAT_NAME} ([0-9]{{1,40}})", text, re.IGNORECASE)
        if version and version[1] != str(trace_format.VERSION):
            raise BadInput(f"line {line}: the trace has format {version[1]}, and this release "
                           f"reads format {trace_format.VERSION}: use a newer release")
        if mark := re.search('# aetimers recorded this wrongly: ([^",;|\t\n]*)', text, re.I):
            raise BadInput(f"line {line}: bench/record has marked this trace as wrong: {mark[1]}")
        closest = max(closest, *(_as_header(text, line, each) for each in ",;\t|"),
                      key=Header.columns_found)
        if closest.columns_found() == len(COLUMNS):
            break
    if not line:
        raise BadInput("the file is empty")
    if closest.columns_found() < 2:
        raise BadInput(f"no header in the first {HEADER_WITHIN_LINES} lines: {_NEEDED}")
    for name in COLUMNS:
        if name not in closest.names:
            raise BadInput(f"line {closest.line}: the header has no column {name}: {_NEEDED}")
        if closest.names.count(name) > 1:
            raise BadInput(f"line {closest.line}: the header has two columns named {name}")
    return closest


class Table:
    """The attributes describe the row that `rows` gave last."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._header = find_header(file)
        self.line = self._header.line  # On which it starts.
        self.lacks_line_end = False
        self.has_open_quote = False
        self._width = len(self._header.names)  # Of a last row that lacks its line end.
        # Reading rows is slow, so a trace that is too long is refused before that starts.
        lines = 0
        for block in _blocks(file):
            if (lines := lines + block.count("\n")) > trace_format.MOST_LINES:
                raise BadInput(f"the trace has more than {trace_format.MOST_LINES} lines: "
                               "shorten it with head -n")

    def _lines_by_block(self) -> Iterator[Iterator[str]]:
        for block in _blocks(self._file):
            if block and not block.endswith("\n"):
                self.lacks_line_end = True
            yield io.StringIO(block)
        # A row that comes after this was still waiting for its closing quote.
        self.has_open_quote = True

    def may_be_cut(self, column: str) -> bool:
        """Whether the file ends in or before this cell of the row."""
        return self.lacks_line_end and self._header.names.index(column) + 1 >= self._width

    def rows(self) -> Iterator[tuple[str, ...]]:
        """Each row's cells in the order of COLUMNS. They may have blanks at their end."""
        header, width = self._header, len(self._header.names)
        pick = itemgetter(*map(header.names.index, COLUMNS))
        event_position = header.names.index("event")
        lines = islice(chain.from_iterable(self._lines_by_block()), header.line, None)
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
        next_line = first_line = header.line + 1
        try:
            for cells in reader:
                self.line, next_line = next_line, first_line + reader.line_num
                # A quote that opens in the last line may only mean that the file was cut off.
                if self.has_open_quote and not (self.lacks_line_end and next_line == self.line + 1):
                    raise BadInput(f"line {self.line}: a quote is never closed")
                is_plain = len(cells) == width and cells[event_position].isalpha()
                if is_plain or self._tidy(cells, width):
                    yield pick(cells)
        except csv.Error as error:
            raise BadInput(f"line {next_line}: this is not CSV, or a quote is never closed "
                           f"({error})") from None

    def _tidy(self, cells: list[str], width: int) -> bool:
        """Gives the row the header's width. False if it is empty or a comment."""
        if self.lacks_line_end:
            self._width = len(cells)
        filled = [index for index, cell in enumerate(cells) if cell.strip(BLANKS)]
        # In a row with other cells, a # could be the start of an id.
        is_comment = filled == [0] and cells[0].lstrip(BLANKS).startswith("#")
        if (not filled or is_comment) and not self.has_open_quote:
            return False
        if filled and filled[-1] >= width:
            raise BadInput(f"line {self.line}: the row has more cells than the header's {width}")
        cells += [""] * (width - len(cells))
        return True
