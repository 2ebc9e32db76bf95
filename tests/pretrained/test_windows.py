import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfmeta.pretrained.encoder import Architecture
from tfmeta.pretrained.windows import Windowing, sliding_windows

START, END = 1000, 1001
ENCODER = Architecture(1002, 40, 4, 2, 8, 1, 1e-5, START, END)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=40), min_size=1, max_size=4), st.integers(8, 60)
)
def test_windows_count_each_piece_once_and_stay_within_its_sentence(sentences, size):
    counts, lengths = np.concatenate(sentences), np.array(list(map(len, sentences)))
    windows = sliding_windows(np, np.arange(counts.sum()), counts, lengths, Windowing(ENCODER, size))

    assert windows.lengths.max() <= min(size, ENCODER.positions)
    assert windows.piece[windows.share > 0].tolist() == list(range(counts.sum()))
    np.testing.assert_allclose(np.bincount(windows.token, windows.share), 1)
    sentence_of_token = np.repeat(np.arange(len(lengths)), lengths)
    assert (sentence_of_token[windows.token] == windows.sentences[windows.window]).all()
    for first, *inside, last in np.split(windows.piece, np.cumsum(windows.lengths)[:-1]):
        assert (first, last) == (START, END) and (np.diff(inside) == 1).all()


@pytest.mark.parametrize("length", [19, 20, 77, 300])
def test_a_piece_of_a_long_sentence_has_a_quarter_window_of_context_on_each_side(length):
    ones = np.ones(length, int)
    windows = sliding_windows(np, np.arange(length), ones, np.array([length]), Windowing(ENCODER, 18))
    used = windows.share > 0
    piece, position = windows.piece[used], windows.position[used]
    assert (position - 1 >= np.minimum(piece, 4)).all()
    assert (16 - position >= np.minimum(length - 1 - piece, 4)).all()
