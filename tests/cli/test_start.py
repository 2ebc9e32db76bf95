"""What a call imports, and what the shell completes."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tfmeta.cli.main import COMMANDS, tfmeta
from tfmeta.corpus.reading import DEMO
from tfmeta.recipes import PRESETS

PROGRAM = """
import json, sys
before = set(sys.modules)
from tfmeta.cli.main import tfmeta
for call in json.loads(sys.argv[1]):
    assert not tfmeta(call, standalone_mode=False)
print(*{name.partition(".")[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)
"""


def imported_packages(*calls):
    command = [sys.executable, "-c", PROGRAM, json.dumps(calls, default=str)]
    return set(subprocess.check_output(command, encoding="utf-8").splitlines()[-1].split())


def test_help_imports_click_alone():
    calls = [["--help"], *([command, "--help"] for command in COMMANDS)]
    assert imported_packages(*calls) == {"click", "tfmeta"}


def test_score_and_inspect_import_no_tensorflow(tmp_path):
    gold = DEMO / "verb_tokens.csv"
    packages = imported_packages(
        ["score", gold, gold, "--against", gold], ["inspect", "--by", "prompt,l1", "--out", tmp_path]
    )
    assert "numpy" in packages
    assert packages.isdisjoint({"tensorflow", "keras", "matplotlib", "gensim"})


def shell(instruction, line=""):
    asked = {"_TFMETA_COMPLETE": instruction, "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    return CliRunner().invoke(tfmeta, env=asked, prog_name="tfmeta").stdout


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("tfmeta ev", ["plain,evaluate"]),
        ("tfmeta cv --pres", ["plain,--preset"]),
        ("tfmeta cv --preset ", [f"plain,{name}" for name in PRESETS]),
        ("tfmeta train --preset kumar-", ["plain,kumar-toefl"]),
        ("tfmeta train --preset my/", ["file,my/"]),
        ("tfmeta train --set lstm", ["plain,lstm_units"]),
        ("tfmeta cv --data ess", ["file,ess"]),
        ("tfmeta fetch gl", ["plain,glove"]),
    ],
)
def test_the_shell_completes(line, offers):
    assert shell("bash_complete", line).split() == offers


@pytest.mark.parametrize("name", ["bash", "zsh", "fish"])
def test_each_shell_gets_its_script(name):
    assert f"_TFMETA_COMPLETE={name}_complete" in shell(f"{name}_source")
