"""Reads the Markdown pages of the checkout: their blocks, commands, code spans and links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOP_LEVEL = [
    entry for entry in sorted(ROOT.iterdir()) if not re.match(r"build|\.(?!ci$)", entry.name)
]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def files(*suffixes: str) -> list[Path]:
    found = [file for entry in TOP_LEVEL for file in (entry, *entry.rglob("*"))]
    return sorted(file for file in found if file.suffix in suffixes)


def stated_status(text: str) -> int:
    """That of a comment such as `# exits with 1`, or else 0."""
    match = re.search(r"(?:#|//).*\bexits with (\d+)", text)
    return int(match[1]) if match else 0


def is_shown(shown: str, output: str) -> bool:
    """A line of `...` stands for any lines, and `...` within a line for any part of it."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
    lines = "".join(line.rstrip() + "\n" for line in output.splitlines())
    return re.fullmatch(pattern, lines) is not None


@dataclass(frozen=True)
class Command:
    text: str
    status: int = 0
    output: str | None = None


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    output: str | None  # The `text` block that comes next, if one does.

    @property
    def file_name(self) -> str | None:
        """That of a first line such as `# add.py`."""
        match = re.match(r"# (\w+\.(?:py|toml))\n", self.text)
        return match[1] if match else None

    def commands(self) -> Iterator[Command]:
        if self.language == "console":
            assert self.text.startswith("$ "), f"{self.place} starts with no command"
            for part in re.split(r"^\$ ", self.text, flags=re.MULTILINE)[1:]:
                line, _, output = part.partition("\n")
                yield Command(without_comment(line), stated_status(line), output)
        elif self.language in ("sh", "bash", "shell"):
            for line in self.text.replace("\\\n", "").splitlines():
                for text in filter(None, without_comment(line).split(" && ")):
                    yield Command(text, stated_status(line))


def without_comment(line: str) -> str:
    return re.sub(r"(^|\s+)# .*", "", line)


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self) -> str:
        return str(self.path.relative_to(ROOT))

    def blocks(self) -> list[Block]:
        text = self.path.read_text()
        fences = list(FENCE.finditer(text))
        blocks = []
        for fence, following in zip(fences, [*fences[1:], None], strict=False):
            line = text.count("\n", 0, fence.start()) + 1
            output = following[2] if following and following[1] == "text" else None
            blocks.append(Block(f"{self}:{line}", fence[1], fence[2], output))
        return blocks

    def prose(self) -> str:
        return FENCE.sub("", self.path.read_text())

    def spans(self) -> list[str]:
        return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", self.prose())]

    def links(self) -> list[tuple[Path, str]]:
        """Each one's file in the checkout, and its anchor or nothing."""
        targets = re.findall(
            r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub("`[^`]+`", "", self.prose())
        )
        return [((self.path.parent / (file or self.path)).resolve(), at) for file, at in targets]

    def anchors(self) -> set[str]:
        """As GitHub derives them from the headings."""
        headings = re.findall(r"^#+ (.*)", self.prose(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


PAGES = [Page(path) for path in files(".md")]
