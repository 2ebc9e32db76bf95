"""A recipe's network from stock Keras layers, trained by `fit` on padded arrays. It is for timing alone."""

import keras
import numpy as np
from keras import layers, ops

from tfmeta.features.arrays import CHARACTER_ROWS, CHARACTERS, PIECES, POS, VECTORS
from tfmeta.inference.batching import cut_segments

# Longer sentences are cut, which favours the peer.
STEPS, LETTERS = 64, 16


def padded(recipe, inputs, sentences):
    _, starts, lengths = cut_segments(inputs, sentences, recipe.piece_length)
    steps = np.arange(recipe.piece_length or STEPS)
    mask = steps < lengths[:, None]
    words = inputs.word_of_token[(starts[:, None] + steps) * mask]
    rows = {name: array[words] for name, array in inputs.words.items()}
    if CHARACTERS in rows:
        rows[CHARACTERS] = rows[CHARACTERS][..., :LETTERS]
    if PIECES in rows:
        rows[PIECES] = rows[PIECES][..., 0]
    return rows | {"mask": mask}


def transformer(hidden, mask, heads, inner_width, dropout):
    width = hidden.shape[-1]
    attended = layers.MultiHeadAttention(heads, width // heads)(
        hidden, hidden, attention_mask=mask[:, None] & mask[:, :, None]
    )
    hidden = layers.LayerNormalization()(hidden + layers.Dropout(dropout)(attended))
    changed = layers.Dense(width)(layers.Dense(inner_width, "gelu")(hidden))
    return layers.LayerNormalization()(hidden + layers.Dropout(dropout)(changed))


def branch(recipe, inputs, encoder):
    words = inputs[VECTORS]
    if recipe.characters:
        letters = layers.Embedding(CHARACTER_ROWS, recipe.character_size)(inputs[CHARACTERS])
        filters = [layers.Conv2D(width * recipe.character_filters, (1, width)) for width in (1, 2, 3, 4)]
        words = ops.concatenate([words, *(ops.tanh(ops.max(each(letters), 2)) for each in filters)], -1)
        gate, new = (layers.Dense(words.shape[-1], kind)(words) for kind in ("sigmoid", "relu"))
        words = words + gate * (new - words)
    if POS in inputs:
        words = ops.concatenate([words, layers.Embedding(64, recipe.pos_size)(inputs[POS])], -1)
    if encoder == "bilstm":
        lstm = layers.LSTM(
            recipe.lstm_units, return_sequences=True, recurrent_dropout=recipe.recurrent_dropout
        )
        encoded = layers.Bidirectional(lstm)(layers.Dropout(recipe.input_dropout)(words), mask=inputs["mask"])
    else:
        width = recipe.transformer_width
        encoded = transformer(layers.Dense(width)(words), inputs["mask"], 1, 4 * width, 0.2)
    if recipe.similarity:
        contrast = layers.Dense(encoded.shape[-1], "tanh")(words) * encoded
        return layers.Dense(recipe.similarity_size, "tanh")(contrast)
    return encoded


def stock_epoch(recipe, encoded, sentences, batch_size):
    """Return a function that trains one epoch."""
    rows = padded(recipe, encoded.inputs, sentences)
    inputs = {
        name: keras.Input(array.shape[1:], dtype=array.dtype.name, name=name) for name, array in rows.items()
    }
    if encoded.pretrained:
        keras.config.set_dtype_policy("mixed_bfloat16")
        sizes = encoded.pretrained.architecture
        hidden = layers.Embedding(sizes.pieces, sizes.width, trainable=recipe.tune_pieces)(inputs[PIECES])
        for _ in range(sizes.layers):
            hidden = transformer(hidden, inputs["mask"], sizes.heads, sizes.inner_width, 0.1)
        outputs = [hidden]
    else:
        encoders = ("bilstm", "transformer") if recipe.encoder == "both" else (recipe.encoder,)
        outputs = [branch(recipe, inputs, encoder) for encoder in encoders]
    model = keras.Model(inputs, sum(layers.Dense(1)(output) for output in outputs))
    keras.config.set_dtype_policy("float32")
    model.compile(recipe.optimizer, keras.losses.BinaryCrossentropy(from_logits=True))
    whole = slice(len(rows["mask"]) // batch_size * batch_size)
    rows = {name: array[whole] for name, array in rows.items()}
    return lambda: model.fit(rows, rows["mask"][..., None], batch_size=batch_size, verbose=0)
