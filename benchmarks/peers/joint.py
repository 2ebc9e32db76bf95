"""Times the second epoch of Kumar & Sharma's joint model on a sample of sentences. training.py runs it."""

import json
import sys
import time

import numpy as np


def tfmeta_epochs(sample, corpus, settings):
    from tfmeta.runtime import start_tensorflow

    start_tensorflow()
    from tfmeta.corpus import labelled_subset, read_corpus
    from tfmeta.features.encoding import encode_corpora
    from tfmeta.recipes import load_recipe
    from tfmeta.training.learner import Learner

    recipe, ends = load_recipe("kumar", settings | {"epochs": 2, "validation_share": 0}), []
    learner = Learner(recipe, encode_corpora(recipe, [labelled_subset(read_corpus(corpus))]))
    learner.fit([sample], seed=0, on_epoch=lambda _: ends.append(time.perf_counter()))
    return ends


def torch_epochs(sample, data, batch_size, tuned):
    """`tuned` goes past stock PyTorch, with batches of like length and the fused optimizer."""
    import torch
    from joint_torch import Branch

    arrays = {name: torch.from_numpy(array) for name, array in data.items()}
    lengths = arrays["lengths"]
    starts = lengths.cumsum(0) - lengths
    width = data["contextual"].shape[1] if "contextual" in data else 0
    branches = [
        Branch(data["word_vectors"].shape[1], width, int(data["tags"]), lstm) for lstm in (True, False)
    ]
    groups = [{"params": b.parameters(), "lr": rate} for b, rate in zip(branches, (5e-3, 1e-4), strict=True)]
    optimizer, ends = torch.optim.Adam(groups, fused=tuned), []
    for _ in range(2):
        order = torch.from_numpy(sample)[torch.randperm(len(sample))]
        batches = (order[lengths[order].argsort()] if tuned else order).split(batch_size)
        for batch in (batches[index] for index in torch.randperm(len(batches))):
            steps = torch.arange(lengths[batch].max())
            mask = steps < lengths[batch, None]
            tokens = (starts[batch, None] + steps) * mask
            words = arrays["word_of_token"][tokens]
            characters = arrays["word_characters"][words]
            characters = characters[..., : (characters > 0).sum(-1).max()]
            contextual = arrays["contextual"][tokens].float() if width else torch.zeros(*tokens.shape, 0)
            inputs = arrays["word_vectors"][words], characters, contextual, arrays["word_pos"][words], mask
            labels = arrays["labels"][tokens][mask].long()
            optimizer.zero_grad()
            sum(branch.loss(branch(*inputs)[mask], labels) for branch in branches).backward()
            optimizer.step()
        ends.append(time.perf_counter())
    return ends


def main(system, path, sentences, corpus, settings):
    data, settings = np.load(path), json.loads(settings)
    sample = np.random.default_rng(0).permutation(len(data["lengths"]))[: int(sentences)]
    if system == "tfmeta":
        first, second = tfmeta_epochs(sample, corpus, settings)
    else:
        first, second = torch_epochs(sample, dict(data), settings["batch_size"], system == "torch-tuned")
    print(json.dumps({"seconds": second - first, "words": int(data["lengths"][sample].sum())}))


if __name__ == "__main__":
    main(*sys.argv[1:])
