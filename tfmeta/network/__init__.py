"""Layers, and the builder from a recipe to a Keras model. Runs under TensorFlow or JAX."""
