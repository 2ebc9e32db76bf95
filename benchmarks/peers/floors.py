"""The least that a feature could cost, each in a process of its own. features.py runs them."""

import csv
import sys
import time


def read_rows(*paths):
    for path in paths:
        with open(path, encoding="utf-8", newline="") as file:  # noqa: PTH123
            list(csv.reader(file))


def matrix_rate():
    """Print the floating-point operations a second of TensorFlow's float32 product, on all cores."""
    from tfmeta.runtime import start_tensorflow

    start_tensorflow()
    import tensorflow as tf

    size, times = 2048, []
    matrix = tf.random.stateless_normal((size, size), (0, 0))
    for _ in range(10):
        began = time.perf_counter()
        (matrix @ matrix).numpy()
        times.append(time.perf_counter() - began)
    print(2 * size**3 / min(times))


def gensim_vectors(lines, out):
    """Train on text that is already split, with the settings of `tfmeta vectors`."""
    import os

    from gensim.models.fasttext import FastText, save_facebook_model

    settings = {"sg": 1, "alpha": 0.05, "sample": 1e-4, "bucket": 200_000, "workers": os.cpu_count()}
    save_facebook_model(FastText(corpus_file=lines, **settings), out)


if __name__ == "__main__":
    {"csv": read_rows, "matrix": matrix_rate, "gensim": gensim_vectors}[sys.argv[1]](*sys.argv[2:])
