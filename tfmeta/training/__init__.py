"""Batching, fitting and stopping. Runs under TensorFlow or JAX."""
