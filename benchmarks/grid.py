"""Times a grid of 200 small runs beside the runs' own time, and follows its memory. Use an idle machine.

    python benchmarks/grid.py

The grid is four conditions, five seeds and ten folds of `fast` on the demo, through `tfmeta experiment`.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import loky
from measuring import markdown_table, run_tfmeta

from tfmeta.studies.results import open_results

GRID = """
noise = false
[corpora.demo]
demo = true
[recipe]
patience = 1000
[conditions."units-{lstm_units}"]
each.lstm_units = %s
"""
UNITS = (64, 56, 48, 40)
PARTS = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--conditions", type=int, default=4, choices=range(1, len(UNITS) + 1))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--jobs", type=int, default=loky.cpu_count())
    options = parser.parse_args()
    total, peaks = options.conditions * options.seeds * options.folds, defaultdict(float)
    with tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch, "grid.toml"), Path(scratch, "out")
        file.write_text(GRID % list(UNITS[: options.conditions]))

        def watch(megabytes):
            part = min(PARTS * len(list(out.glob("runs/[!.]*"))) // total, PARTS - 1)
            peaks[part] = max(peaks[part], megabytes)

        sizes = (f"--{name}={getattr(options, name)}" for name in ("seeds", "folds", "epochs", "jobs"))
        wall = run_tfmeta("experiment", file, *sizes, "--out", out, watch=watch).seconds
        results = open_results(next(out.glob("study-*")))
    seconds = [
        [results.runs[key].seconds for keys in condition.runs.values() for key in keys]
        for condition in results.record.conditions
    ]
    # A worker's first run of a condition also traces its model.
    own = {
        "The runs' own time": sum(map(sum, seconds)),
        "The same, with each run at its condition's median": sum(
            len(one) * statistics.median(one) for one in seconds
        ),
    }
    print(f"{total} runs on {options.jobs} workers took {wall:.1f} s, reports included.\n")
    rows = [
        (name, time / options.jobs, f"{wall * options.jobs / time - 1:.1%}") for name, time in own.items()
    ]
    markdown_table(("Compared with", "Seconds a worker", "Overhead"), rows)
    print()
    rows = [
        (f"{100 * part // PARTS}% to {100 * (part + 1) // PARTS}%", peak)
        for part, peak in sorted(peaks.items())
    ]
    markdown_table(("Runs done", "Peak MB, all processes"), rows)


if __name__ == "__main__":
    main()
