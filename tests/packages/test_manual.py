"""The manual pages, as a formatter shows them."""

import re

import pytest
from packaged import PROGRAMS, commands_of, needs, options_in, output


@pytest.fixture
def pages(prefix):
    needs("mandoc")
    return prefix / "share/man/man1"


def shown(page):
    return re.sub(".\b", "", output("mandoc", "-T", "utf8", "-O", "width=300", page))


def test_the_formatter_finds_no_fault(pages):
    assert output("mandoc", "-T", "lint", "-W", "warning", *pages.iterdir()) == ""


@pytest.mark.parametrize("program", PROGRAMS)
def test_each_command_has_a_page_that_says_all_that_its_help_does(prefix, pages, program):
    overview = shown(pages / f"{program}.1")
    for command in commands_of(prefix / "bin" / program):
        assert f"{program}-{command}(1)" in overview
        page = "".join(shown(pages / f"{program}-{command}.1").split())
        help_text = output(prefix / "bin" / program, command, "--help")
        for line in help_text.replace("`", "").splitlines():
            if not re.match("Options:|Example:|  -h, ", line):
                assert "".join(line.removeprefix("Usage:").split()) in page


@pytest.mark.parametrize("words", ["quarantine add", "quarantine release", "setup init"])
def test_an_action_with_its_own_options_has_a_section(prefix, pages, words):
    command, action = words.split()
    section = re.split(
        r"\n   \w", shown(pages / f"muster-{command}.1").split(f"\n   {action}\n")[1]
    )
    options = set(options_in(output(prefix / "bin/muster", command, action, "--help")))
    assert len(options) > 3
    assert options - set(re.findall(r"--[\w-]+", section[0])) == {"--help"}


def test_the_first_page_leads_to_the_files_and_the_rest_of_the_manual(prefix, pages):
    page = " ".join(shown(pages / "muster.1").split())
    assert "FILES ~/.local/state/muster/muster.db" in page
    assert "ENVIRONMENT MUSTER_STATE" in page

    readme = prefix / re.search(r"\S+README.md", page)[0]
    for target in re.findall(r"\]\(([^)#]+)", readme.read_text()):
        assert (readme.parent / target).exists(), target
