"""A pretrained encoder with a head for tokens, in stock PyTorch and in tfmeta. tagging.py runs it.

Each function returns the seconds of its work, without imports, loading and warming up.
"""

import json
import sys
import time
from pathlib import Path

TAGGING_BATCH = 32


def load_torch(handle):
    """Return the float32 model, and a function from sentences to its inputs and their words' first pieces."""
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    name = handle.removeprefix("hf://")
    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)

    def encode(sentences):
        batch = tokenizer(
            sentences, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt"
        )
        owners = [[None, *batch.word_ids(row)] for row in range(len(sentences))]
        firsts = [[word not in (None, row[at]) for at, word in enumerate(row[1:])] for row in owners]
        return batch, torch.tensor(firsts)

    return AutoModelForTokenClassification.from_pretrained(name, num_labels=2, dtype=torch.float32), encode


def in_batches(items, size):
    return [items[at : at + size] for at in range(0, len(items), size)]


def torch_tag(sentences, handle):
    import torch

    model, encode = load_torch(handle)

    @torch.inference_mode()
    def tag(batch):
        inputs, firsts = encode(batch)
        return model(**inputs).logits[firsts].softmax(-1)

    model.eval()
    tag(sentences[:4])
    began = time.perf_counter()
    for batch in in_batches(sorted(sentences, key=len), TAGGING_BATCH):
        tag(batch)
    return time.perf_counter() - began


def torch_train(sentences, labels, handle, batch_size, sort):
    """One epoch of AdamW over all weights. With `sort`, a batch's sentences have like lengths."""
    import torch

    model, encode = load_torch(handle)
    optimizer = torch.optim.AdamW(model.train().parameters(), 5e-5)

    def step(batch):
        inputs, firsts = encode([sentences[index] for index in batch])
        gold = torch.full(firsts.shape, -100)
        for row, index in enumerate(batch):
            gold[row, firsts[row]] = torch.tensor(labels[index][: firsts[row].sum()])
        model(**inputs, labels=gold).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    order = sorted(range(len(sentences)), key=lambda index: len(sentences[index]) * sort)
    step(order[:2])
    began = time.perf_counter()
    for batch in in_batches(order, batch_size):
        step(batch)
    return time.perf_counter() - began


def tfmeta_train(data, preset, settings):
    """The second epoch, as the first one includes tracing."""
    import tfmeta

    ends = []
    tfmeta.train(
        data, preset=preset, on_epoch=lambda _: ends.append(time.perf_counter()), epochs=2, **settings
    )
    return ends[1] - ends[0]


if __name__ == "__main__":
    function = {"torch-tag": torch_tag, "torch-train": torch_train, "tfmeta-train": tfmeta_train}[sys.argv[1]]
    print(function(**json.loads(Path(sys.argv[2]).read_bytes())))
