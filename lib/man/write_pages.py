#!/usr/bin/env python3
"""Usage: write_pages.py VERSION FOLDER API_PAGE QUEUE_PAGE HEADER...

Writes a manual page for each section of the API page, and one for the queue, with the declarations
and comments that the headers have for their calls. Each call's name leads to its page. aetimers(3)
is the introduction. The rest of the manual is not installed, so a link keeps only its words.
"""
from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

COMMENT = r"/\*((?:(?!\*/).)*)\*/"
CALL = re.compile(rf"^{COMMENT}\n((?!typedef)\w[^;(#/]*\b(ae\w+)\([^;]*;)", re.M | re.S)
TYPE = re.compile(r"^typedef (?:struct (ae\w+) \{.*?\n\} \w+|\w[^;({]*\b(ae\w+)\([^;]*);",
                  re.M | re.S)
SHORT_TITLES = {"The kernel's timer": "kernel timer", "Looking inside a loop": "inspecting",
                "Waking from a thread or a signal handler": "waking",
                "Embedding in another loop": "embedding"}


@dataclass
class Call:
    name: str
    header: str
    declaration: str
    comment: str


@dataclass
class Section:
    title: str
    text: str
    calls: list[Call] = field(default_factory=list)

    @property
    def page(self) -> str:
        title = SHORT_TITLES.get(self.title, self.title).lower()
        return "-".join(["aetimers", *re.findall(r"\w+", re.sub("^the ", "", title))])


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-")
    text = re.sub(r"[^\x00-\x7f]", lambda found: rf"\[u{ord(found[0]):04X}]", text)
    return re.sub(r"^(?=[.'])", r"\\&", text, flags=re.M)


def inline(markdown: str) -> str:
    text = escaped(re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", " ".join(markdown.split())))
    text = re.sub(r"`([^`]*)`|\*\*(.*?)\*\*", lambda found: rf"\fB{found[1] or found[2]}\fR", text)
    return re.sub(r"\*(\w[\w ]*)\*", r"\\fI\1\\fR", text)


def verbatim(text: str) -> str:
    return f".nf\n{escaped(text)}\n.fi"


def table(block: str) -> list[str]:
    """A list, since long cells do not fit a terminal. Of several columns, each is named."""
    heads, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")]
                       for line in block.splitlines())
    lines = []
    for first, *cells in rows:
        if len(cells) > 1:
            cells = [f"{head}: {cell}" for head, cell in zip(heads[1:], cells)]
        lines += [".TP", inline(first), "\n.br\n".join(map(inline, cells))]
    return lines


def prose(markdown: str) -> list[str]:
    lines = []
    for block in re.findall(r"^```.*?^```|(?:^[^\n]+\n?)+", markdown, re.M | re.S):
        if block.startswith("```"):
            lines += [".PP", verbatim("\n".join(block.splitlines()[1:-1]))]
        elif block.startswith("#"):
            lines.append(".SS " + inline(block.lstrip("#")))
        elif block.startswith("|"):
            lines += table(block)
        elif block.startswith("- "):
            for item in re.split(r"^- ", block, flags=re.M)[1:]:
                lines += [r".IP \(bu 2", inline(item)]
        else:
            lines += [".PP", inline(block)]
    return lines[1:] if lines[:1] == [".PP"] else lines


def synopsis(calls: list[Call], types: dict[str, str]) -> list[str]:
    lines = [".SH SYNOPSIS"]
    for header in dict.fromkeys(call.header for call in calls):
        declarations = [call.declaration for call in calls if call.header == header]
        lines += [verbatim("\n".join([f"#include <{header}>", "", *declarations])), ".PP"]
    # The types that the calls name, and those that these name in turn.
    used = list(dict.fromkeys(re.findall(r"\w+", " ".join(call.declaration for call in calls))))
    for name in used:
        if name in types:
            used += [word for word in re.findall(r"\w+", types[name]) if word not in used]
            lines += [verbatim(re.sub(rf" *{COMMENT}", "", types[name], flags=re.S)), ".PP"]
    return lines + [r"Compile and link with \fBpkg\-config \-\-cflags \-\-libs aetimers\fR."]


def section_page(section: Section, types: dict[str, str]) -> list[str]:
    names = ", ".join([call.name for call in section.calls] or [section.page])
    lines = [".SH NAME", escaped(f"{names} - {section.title.lower()}")]
    if section.calls:
        lines += [*synopsis(section.calls, types), ".SH DESCRIPTION"]
    for call in section.calls:
        lines += [".TP", rf"\fB{call.name}\fR()", inline(re.sub(r"\n \*", " ", call.comment))]
    lines.append(".SH DETAILS" if section.calls else ".SH DESCRIPTION")
    return lines + prose(section.text) + [".SH SEE ALSO", r"\fBaetimers\fR(3)"]


def front_page(introduction: str, sections: list[Section]) -> list[str]:
    lines = [".SH NAME", r"aetimers \- the ae event loop, with swappable timer strategies",
             ".SH DESCRIPTION", *prose(introduction.split("\n", 1)[1]), ".SH SEE ALSO"]
    for section in sections:
        names = ", ".join(call.name for call in section.calls)
        lines += [".TP", rf"\fB{escaped(section.page)}\fR(3)",
                  escaped(section.title + (names and f": {names}"))]
    return lines


def home_of(name: str, sections: list[Section]) -> Section | None:
    """The section with a table row for the call, or else the one that comes to it soonest."""
    naming = [section for section in sections if f"`{name}`" in section.text]
    with_row = [section for section in naming
                if re.search(rf"^\| [^|]*`{name}`", section.text, re.M)]
    soonest = sorted(with_row or naming, key=lambda section: section.text.index(f"`{name}`"))
    return soonest[0] if soonest else None


def main(version: str, folder: str, api_page: str, queue_page: str, *headers: str) -> None:
    introduction, *parts = re.split(r"^## (.*)\n", Path(api_page).read_text("utf-8"), flags=re.M)
    sections = [Section(title, text) for title, text in zip(parts[::2], parts[1::2])]
    title, _, text = Path(queue_page).read_text("utf-8").partition("\n")
    sections.append(Section(title.lstrip("# "), text))
    types = {}
    for header in map(Path, headers):
        text = header.read_text("utf-8")
        types.update({found[1] or found[2]: found[0] for found in TYPE.finditer(text)})
        for comment, declaration, name in CALL.findall(text):
            home = home_of(name, sections)
            if home:
                home.calls.append(Call(name, header.name, declaration, comment))

    pages = {section.page: section_page(section, types) for section in sections}
    pages["aetimers"] = front_page(introduction, sections)
    for name, lines in pages.items():
        # Long names in C must be neither hyphenated nor spaced out.
        lines[:0] = [f'.TH {name.upper()} 3 "" "aetimers {version}"', ".nh", ".ad l"]
    pages.update({call.name: [f".so man3/{section.page}.3"]
                  for section in sections for call in section.calls})
    Path(folder).mkdir(exist_ok=True)
    for name, lines in pages.items():
        Path(folder, f"{name}.3").write_text("\n".join(lines) + "\n", "ascii")


if __name__ == "__main__":
    main(*sys.argv[1:])
