"""The examples that need no corpus of the reader's own."""

import re
import subprocess
import sys
from pathlib import Path

from tfmeta.recipes import Recipe

DOCS = Path(__file__).parents[1] / "docs"


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


def test_the_examples_of_training_and_tagging_run(tmp_path):
    (commands,), (program,) = examples("models.md", "sh"), examples("models.md", "python")
    script = f'tfmeta() {{ "{sys.executable}" -m tfmeta "$@"; }}\n{commands}'
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "[spend] time" in done.stdout and (tmp_path / "essay.html").is_file()
    assert [line for line in done.stderr.splitlines() if not line.startswith("Epochs")] == []
    assert b"shape=(2, 4)" in subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)


def test_every_key_of_the_recipe_is_documented():
    page = (DOCS / "recipes.md").read_text()
    assert [
        key for key in Recipe.model_fields if not re.search(rf"^\| [^|]*`{key}`", page, re.MULTILINE)
    ] == []
