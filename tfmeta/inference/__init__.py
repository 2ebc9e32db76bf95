"""From arrays to probabilities, in batches. Runs under TensorFlow or JAX."""
