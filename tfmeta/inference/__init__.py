"""From arrays to probabilities, in batches. Runs under TensorFlow or JAX."""

# What the products of a LiteRT network can be computed in.
PRECISIONS = ("int8", "float32")
