"""The man page and the completions, as man and the shells themselves read them."""

import os
import re
import shutil
import subprocess

import pytest

from support.program import TIMEOUT

BASH = """source ./script
read -ra COMP_WORDS <<<"$1"
[[ $1 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
compopt() { [[ $2 == default ]] && files_too=1; }
$(complete -p millrace | cut -d ' ' -f 3) millrace "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\\n' "${COMPREPLY[@]}"
if [[ $files_too ]]; then compgen -f -- "${COMP_WORDS[-1]}"; fi
"""

# zsh completes only on a terminal. Each match is printed as it is added.
ZSH = """zmodload zsh/zpty
cp script _millrace
cat >setup <<'END'
fpath=($PWD $fpath); autoload compinit; compinit -u -D
compadd() {
  local -a found
  if (( ${@[(I)-[ODA]]} )); then builtin compadd "$@"; return; fi
  builtin compadd -O found "$@"; print -rl -- '' 'match '$^found ''; builtin compadd "$@"
}
complete-and-exit() { zle complete-word; print; print finished; exit }
zle -N complete-and-exit; bindkey '^I' complete-and-exit; print started
END
zpty shell zsh -f -i
zpty -w shell 'source setup'
zpty -r shell line '*started*'
zpty -w -n shell "$1"$'\\t'
zpty -r shell all '*finished*'
print -r -- $all | tr -d '\\r' | sed -n 's/^match //p'
"""

SCRIPTS = {"bash": [BASH, "bash"], "zsh": [ZSH, "zsh"], "fish": ['source ./script; complete -C "$argv[1]"']}


def call(folder, program, *args):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    environment = os.environ | {"HOME": str(folder / ".home"), "TERM": "vt100", "LC_ALL": "C.UTF-8", "MANWIDTH": "200"}
    done = subprocess.run([program, *args], cwd=folder, env=environment, capture_output=True, timeout=TIMEOUT)
    assert not done.stderr
    return done.stdout.decode()


def commands_in(help_text):
    return re.findall(r"(?m)^  ([a-z-]+) ", help_text.partition("Subcommands:")[2].partition("\n\n")[0])


def options_in(help_text):
    return set(re.findall(r"(?m)^  (?:-\w,)?(--[a-z-]+)", help_text))


@pytest.fixture(params=SCRIPTS)
def complete(request, millrace, write, tmp_path):
    write("script", millrace.call("completions", request.param).out)

    def offered(line):
        out = call(tmp_path, request.param, "-c", *SCRIPTS[request.param], line)
        return {line.split("\t")[0] for line in out.splitlines() if line}

    return offered


def test_a_shell_completes_commands_options_choices_and_files(complete, millrace, write):
    write("quiet.rq", "")
    assert complete("millrace ") == set(commands_in(millrace.call("--help").out.decode()))
    assert complete("millrace kb ") == {"build", "check"}
    assert complete("millrace kb build --") == options_in(millrace.call("kb", "build", "--help").out.decode())
    assert complete("millrace run quiet.rq --") == options_in(millrace.call("run", "--help").out.decode())
    assert complete("millrace run query --entail ") == {"none", "rdfs", "owl-rl"}
    assert complete("millrace run --profile qui") == complete("millrace run a.rq --kb qui") == {"quiet.rq"}
    assert complete("millrace run a.rq --threads qui") == set()


def test_the_man_page_has_every_command_with_its_options(millrace, write, tmp_path):
    page = call(tmp_path, "man", "--warnings", "-l", write("millrace.1", millrace.call("manual").out))
    commands = [[name] for name in commands_in(millrace.call("--help").out.decode())]
    assert ["run"] in commands
    for words in commands:
        help_text = millrace.call(*words, "--help").out.decode()
        commands += [[*words, name] for name in commands_in(help_text)]
        section = re.search(rf"(?ms)^   millrace {' '.join(words)}\b.*?(?=^ {{0,3}}\S)", page)[0]
        assert options_in(help_text) - {"--help"} <= set(re.findall(r"--[a-z-]+", section))
