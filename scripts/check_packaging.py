"""Installs the last commit into clean environments, and uses it from another folder.

    python scripts/check_packaging.py
    python scripts/check_packaging.py wheel fasttext gpu --uv

`wheel` and `git` install a wheel and a local git URL, and run the main job and `tag`. Any other check
installs that extra, and imports it. `fasttext` needs a C++ compiler; `gpu` and `benchmark` download
several gigabytes. Those three run only when named.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = {
    "cluster": "distributed",
    "elmo": "tensorflow_hub",
    "encoders": "keras_hub, huggingface_hub, safetensors, tensorflow_text, tokenizers",
    "fasttext": "fasttext",
    "gpu": "nvidia.cudnn, tensorflow",
    "benchmark": "torch, transformers",
}
DEFAULT = ("wheel", "git", "cluster", "elmo", "encoders")
# Nothing of the checkout or of an earlier run may help.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


class Failed(Exception):
    pass


def run(*command: object, folder: Path, text: str = "") -> str:
    words, settings = list(map(str, command)), ENVIRONMENT | {"TFMETA_CACHE": str(folder / "cache")}
    done = subprocess.run(words, cwd=folder, env=settings, input=text, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise Failed(f"{' '.join(words)} ended with {done.returncode}:\n{done.stderr[-3000:]}")
    return done.stdout


def build_wheel(scratch: Path) -> Path:
    """Build from a clone, so that neither an uncommitted file nor an old build gets in."""
    run("git", "clone", ROOT, "clone", folder=scratch)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "./clone", folder=scratch)
    (wheel,) = scratch.glob("*.whl")
    expected = {"tfmeta/py.typed", *run("git", "ls-files", "tfmeta", folder=scratch / "clone").splitlines()}
    with zipfile.ZipFile(wheel) as archive:
        if missing := sorted(expected - set(archive.namelist())):
            sys.exit(f"The wheel lacks {', '.join(missing)}. Add to package-data in pyproject.toml.")
    return wheel


def install(requirement: str, folder: Path, uv: bool) -> Path:
    """Return the folder of programs of a new environment."""
    venv.create(folder / "environment", symlinks=True)
    programs = folder / "environment" / "bin"
    installer = ("uv", "pip", "install", "--python") if uv else ("pip", "--python")
    options = () if uv else ("install", "--no-compile")
    run(sys.executable, "-m", *installer, programs / "python", *options, requirement, folder=folder)
    return programs


def use(programs: Path, folder: Path) -> str:
    job = ("-m", "tfmeta.cv", "--metadata", "prompt,l1", "--folds", 2, "--epochs", 2, "--jobs", 1)
    scores = json.loads(run(programs / "python", *job, "--out", "runs", "--json", folder=folder))
    if not list(folder.glob("runs/study-*/report.html")):
        raise Failed("cv wrote no report.")
    print(f"  cv gave an All-POS F1 of {100 * scores['tracks']['all_pos']['f1']:.1f}")
    sentence = "Her words cut deep, and the economy is still climbing."
    return run(programs / "tfmeta", "tag", "--format", "marked", folder=folder, text=sentence).strip()


def check(name: str, wheel: Path, folder: Path, uv: bool) -> str:
    if name in EXTRAS:
        programs = install(f"tfmeta[{name}] @ {wheel.as_uri()}", folder, uv)
        run(programs / "python", "-c", f"import {EXTRAS[name]}", folder=folder)
        return f"imported {EXTRAS[name]}"
    source = wheel.as_uri() if name == "wheel" else f"git+{(wheel.parent / 'clone').as_uri()}"
    tagged = use(install(source, folder, uv), folder)
    if "M_" not in tagged:
        raise Failed(f"tag marked nothing: {tagged}")
    return f"tag gave: {tagged}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    names = ["wheel", "git", *EXTRAS]
    parser.add_argument("checks", nargs="*", default=DEFAULT, metavar="CHECK", help=", ".join(names))
    parser.add_argument("--uv", action="store_true", help="install with uv, which is faster: pip install uv")
    options = parser.parse_args()
    if unknown := set(options.checks) - set(names):
        parser.error(f"there is no check {', '.join(unknown)}")
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        wheel = build_wheel(Path(scratch))
        print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB, with every file of the package")
        for name in options.checks:
            print(name, flush=True)
            with tempfile.TemporaryDirectory() as folder:
                try:
                    print(f"  {check(name, wheel, Path(folder), options.uv)}")
                except Failed as failure:
                    print(f"  FAILED: {failure}")
                    failures += 1
    print(f"{len(options.checks) - failures} passed, {failures} failed")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
