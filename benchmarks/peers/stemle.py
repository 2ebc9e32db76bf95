"""Stemle & Onysko's model in stock Keras or stock PyTorch, on padded arrays. training.py runs it."""

import json
import sys
import time
from functools import partial

import numpy as np

PIECE, UNITS, BATCH, RATE = 15, 50, 32, 0.001


def keras_trainer(threads):
    import keras
    import tensorflow as tf

    def train(x, y, weights, epochs, orders):
        words = keras.Input((None, x.shape[-1]))
        lstm = keras.layers.LSTM(UNITS, recurrent_dropout=0.25, return_sequences=True)
        # Masking makes this tfmeta's very model, but is slower, so the timed runs do without.
        encoded = keras.layers.Bidirectional(lstm)(keras.layers.Masking()(words) if orders else words)
        # The product drops the mask, which would change what the loss is divided by.
        encoded = encoded * 1.0 if orders else encoded
        model = keras.Model(words, keras.layers.Dense(1, "sigmoid")(encoded))
        model.compile(keras.optimizers.RMSprop(RATE), "binary_crossentropy")
        fit = partial(model.fit, batch_size=BATCH, verbose=0)
        if not orders:
            fit(x, y[..., None], sample_weight=weights, epochs=epochs)
        for order in orders:
            fit(x[order], y[order, :, None], sample_weight=weights[order], shuffle=False)
        return lambda sentences: model.predict_on_batch(sentences)[..., 0]

    tf.config.threading.set_intra_op_parallelism_threads(threads)
    keras.utils.set_random_seed(0)
    return train


def torch_trainer(threads):
    """`nn.LSTM` has no recurrent dropout, so this model does a little less than the others."""
    import torch

    def train(x, y, weights, epochs, orders):
        x, y, weights = map(torch.from_numpy, (x, y, weights))
        lstm = torch.nn.LSTM(x.shape[-1], UNITS, batch_first=True, bidirectional=True)
        head = torch.nn.Linear(2 * UNITS, 1)
        # Keras's settings, which put an epsilon of 1e-7 under the root.
        optimizer = torch.optim.RMSprop(
            [*lstm.parameters(), *head.parameters()], RATE, alpha=0.9, eps=1e-7**0.5
        )
        for order in orders or (torch.randperm(len(x)) for _ in range(epochs)):
            for batch in torch.as_tensor(order).split(BATCH):
                optimizer.zero_grad()
                logits = head(lstm(x[batch])[0])[..., 0]
                torch.nn.functional.binary_cross_entropy_with_logits(
                    logits, y[batch], weights[batch]
                ).backward()
                optimizer.step()
        return torch.no_grad()(
            lambda sentences: head(lstm(torch.from_numpy(sentences))[0])[..., 0].sigmoid().numpy()
        )

    torch.set_num_threads(threads)
    torch.manual_seed(0)
    return train


def main(library, path, epochs, threads, *folds):
    train = {"keras": keras_trainer, "torch": torch_trainer}[library](int(threads))
    data = dict(np.load(path))
    words = np.hstack([data["word_vectors"], np.eye(data["tags"], dtype=np.float32)[data["word_pos"]]])
    features, lengths = words[data["word_of_token"]], data["lengths"]
    starts = np.cumsum(lengths) - lengths

    began, marked = time.perf_counter(), []
    for fold in map(int, folds):
        chosen = (data["folds"] != fold) & data["useful"]
        spans = zip(starts[chosen], (starts + lengths)[chosen], strict=True)
        first, end = np.array([(at, end) for start, end in spans for at in range(start, end, PIECE)]).T
        orders = []
        if (recorded := data.get(f"batches_{fold}")) is not None:
            # An empty piece, the last, fills up the one short batch.
            orders = [
                np.where(epoch < 0, len(first), np.searchsorted(first, epoch)).ravel() for epoch in recorded
            ]
            first, end = np.append(first, 0), np.append(end, 0)
        tokens = first[:, None] + np.arange(PIECE)
        present = tokens < end[:, None]
        x, y = features[tokens * present], data["labels"][tokens * present] * present
        x[~present] = 0
        predict = train(
            x, y, present * np.where(y, np.log(y.size / y.sum() - 1), np.float32(1)), int(epochs), orders
        )
        for length in np.unique(lengths[data["folds"] == fold]):
            tokens = starts[(data["folds"] == fold) & (lengths == length), None] + np.arange(length)
            marked += tokens[predict(features[tokens]) >= 0.5].tolist()
    print(json.dumps({"seconds": time.perf_counter() - began, "marked": marked}))


if __name__ == "__main__":
    main(*sys.argv[1:])
