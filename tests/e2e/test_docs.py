"""Runs the examples of every page in docs/.

A fenced block with `title="NAME"` is saved under that name. In a `console` block, each line that starts with
`$ millrace` is run, and the lines up to the next command are its standard output. If it ends with `2>&1`, they
start with its standard error.
"""

import re
import shlex

import pytest

from support.program import ROOT

BLOCK = re.compile(r"(?ms)^```(\S*)([^\n]*)\n(.*?)^```$")
COMMAND = re.compile(r"(?ms)^\$ ((?:[^\n]*\\\n)*[^\n]*)\n(.*?)(?=^\$ |\Z)")


def examples(page):
    """Each command with its output, and the files that the page has given before it."""
    files = {}
    for language, info, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title := re.search(r'title="([^"/]+)"', info):
            files[title[1]] = body
        elif language == "console":
            for command, output in COMMAND.findall(body):
                yield dict(files), shlex.split(command.replace("\\\n", " ")), output


EXAMPLES = [
    pytest.param(*example, id=f"{page.stem}-{number}")
    for page in sorted((ROOT / "docs").glob("*.md"))
    for number, example in enumerate(examples(page), 1)
]


@pytest.mark.parametrize(("files", "command", "output"), EXAMPLES)
def test_a_command_prints_what_the_page_says(millrace, write, files, command, output):
    for name, text in files.items():
        write(name, text)
    assert command[0] == "millrace"
    outcome = millrace.call(*(word for word in command[1:] if word != "2>&1"))
    assert (outcome.err * ("2>&1" in command) + outcome.out.decode()).rstrip("\n") == output.rstrip("\n")


def test_every_command_of_the_guide_is_found():
    guide = ROOT / "docs" / "query-language.md"
    assert len(list(examples(guide))) == guide.read_text(encoding="utf-8").count("$ millrace") > 0
