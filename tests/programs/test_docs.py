"""Holds every Markdown page to the product. A new page, command or example needs no edit here.

| In a page                       | What is checked                                               |
| ------------------------------- | ------------------------------------------------------------- |
| A `sh` block                    | Each command ends with 0, or as `# exits with N` says.        |
| A `console` block               | Likewise, and it prints what is shown; `...` elides.          |
| A command in prose              | It runs too. If it has no operand, or one like FILE, only its |
|                                 | subcommand and options are checked.                           |
| A block that starts `# add.py`  | It is saved under that name, for the commands of any page.    |
| Other `python` or `toml` blocks | Scripts and whole traces run. Parts of traces must parse.     |
| A `cpp` block with an #include  | It compiles, and runs if it has `main` or a `TEST`.           |
| Another `cpp` block             | Its lines are in the sources.                                 |
| A `text` block                  | It is what the example before it prints.                      |

A page's blocks run in order, in one folder. manual_shell.py lists the commands that do not run.
"""

import re
import shutil
import tomllib
from pathlib import Path

import pytest
from manual import PAGES, ROOT, TOP_LEVEL, Block, Command, Page, files, is_shown, stated_status
from manual_shell import Require, Shell, runs_elsewhere, without_variables

OUR_COMMAND = re.compile(
    r"(build/)?gpusim(-hwcheck)? [a-z-]|python -m gpusim|pytest --gpusim|c?make |pip install "
    r"|scripts/\w+\.(sh|py)|\.ci/run|build/\w+_tests"
)
LIBRARIES = (
    "build/sim/libgpusim_sim.a -lboost_json -lfmt -lyaml"
    " -lgmock -lgtest_main -lgtest -lrapidcheck -pthread"
)
BLOCKS = [block for page in PAGES for block in page.blocks()]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A copy, since commands may write into it."""
    copy = tmp_path_factory.mktemp("checkout")
    for entry in TOP_LEVEL:
        (shutil.copytree if entry.is_dir() else shutil.copy)(entry, copy / entry.name)
    return copy


@pytest.fixture
def shell(
    tmp_path: Path, checkout: Path, build: Path, environment: dict[str, str], require: Require
) -> Shell:
    require((build / "stand_in").is_dir(), f"{build} lacks the stand-in for HIP")
    for entry in checkout.iterdir():
        (tmp_path / entry.name).symlink_to(entry)
    (tmp_path / "build").symlink_to(build)
    for block in BLOCKS:
        if block.file_name:
            (tmp_path / block.file_name).write_text(block.text)
    return Shell(tmp_path, environment | {"GPUSIM_BUILD": str(build)}, require)


def command_for_example(block: Block) -> str | None:
    """What runs it as the file example.LANGUAGE, if it is whole."""
    if block.language == "python":
        return "python example.python"
    if block.language == "toml" and "version" in tomllib.loads(block.text):
        return "gpusim run example.toml"
    if block.language == "cpp" and re.search(r"^(int main|TEST)\(", block.text, re.MULTILINE):
        return f"c++ -std=c++20 -I include example.cpp {LIBRARIES} -o example && ./example"
    if block.language == "cpp" and "#include" in block.text:
        return "c++ -std=c++20 -I include -fsyntax-only example.cpp"
    return None


@pytest.mark.parametrize("page", [page for page in PAGES if page.blocks()], ids=str)
def test_blocks_do_what_the_page_says(page: Page, shell: Shell) -> None:
    for block in page.blocks():
        for command in block.commands():
            shell.follow(command, block.place)
        if not block.file_name and (text := command_for_example(block)):
            (shell.folder / f"example.{block.language}").write_text(block.text)
            shell.run(Command(text, stated_status(block.text), block.output), block.place)


def is_whole(span: str) -> bool:
    """Not a name such as `gpusim run --json`, nor a synopsis such as `gpusim run TRACE`."""
    operands = [word for word in span.split()[2:] if not word.startswith("-") and word != "gpusim"]
    return bool(operands) and not any(re.match(r"\[|[A-Z]+\b", word) for word in operands)


def test_commands_in_prose_work(shell: Shell) -> None:
    places = {span: str(page) for page in PAGES for span in page.spans()}
    for span, place in places.items():
        if not OUR_COMMAND.match(without_variables(span)):
            continue
        if is_whole(span) or runs_elsewhere(span):
            shell.follow(Command(span), place)
        else:
            shell.check_spelling(span, place)


def test_no_block_escapes() -> None:
    commands = "\n".join(command.text for block in BLOCKS for command in block.commands())
    outputs = [block.output for block in BLOCKS if command_for_example(block)]
    for block in BLOCKS:
        if block.file_name:
            assert block.file_name in commands, f"{block.place}: no command uses this file"
        elif block.language == "text":
            assert block.text in outputs, f"{block.place} is the output of no example"
        elif not list(block.commands()):
            lines = [line.removeprefix("$ ") for line in block.text.splitlines()]
            assert not any(map(OUR_COMMAND.match, lines)), f"{block.place} should be `sh`"


def test_excerpts_are_in_the_sources() -> None:
    sources = " ".join(" ".join(file.read_text() for file in files(".h", ".cpp")).split())
    for block in BLOCKS:
        if block.language == "cpp" and not command_for_example(block):
            lines = [" ".join(line.split()) for line in block.text.splitlines()]
            assert [line for line in lines if line not in sources] == [], block.place


def test_every_option_is_in_the_manual(shell: Shell) -> None:
    usages = [shell.run(Command("python -m gpusim --help"))]
    for program in ("build/gpusim", "build/gpusim-hwcheck"):
        listing = shell.run(Command(f"{program} --help")).partition("Subcommands:")[2]
        names = re.findall(r"^  ([a-z]+) ", listing, re.MULTILINE)
        assert names
        usages += [shell.run(Command(f"{program} {name} --help")) for name in names]
    option = re.compile(r"--[a-z][a-z-]*")
    described = set(option.findall(" ".join(span for page in PAGES for span in page.spans())))
    assert set(option.findall("".join(usages))) - described == set()


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_and_paths_lead_somewhere(page: Page) -> None:
    for file, anchor in page.links():
        assert file.exists()
        assert not anchor or anchor in Page(file).anchors(), file
    folders = "|".join(entry.name for entry in TOP_LEVEL if entry.is_dir())
    paths = [span for span in page.spans() if re.fullmatch(rf"({folders})/[a-z0-9_./]*", span)]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page() -> None:
    listed = {file for file, _ in Page(ROOT / "README.md").links()}
    assert set(ROOT.glob("docs/*.md")) - listed == set()


def test_the_sources_name_only_pages_that_exist() -> None:
    for file in files(".h", ".cpp", ".cu", ".py", ".sh", ".toml", ".txt", ".cmake"):
        for page in re.findall(r"docs/[\w-]+\.md", file.read_text(errors="replace")):
            assert (ROOT / page).exists(), file


@pytest.mark.parametrize(
    ("shown", "matches"),
    [
        ("a 1\nb\nc\n", True),
        ("...\nb\n...\n", True),
        ("a ...\n...\n", True),
        ("a 1\nb\n", False),
        ("a ...\nc\n", False),
        ("a .\n...\n", False),
        ("...\nc\nb\n...\n", False),
        ("", False),
    ],
)
def test_only_dots_elide(shown: str, matches: bool) -> None:
    assert is_shown(shown, "a 1\nb\nc\n") == matches
