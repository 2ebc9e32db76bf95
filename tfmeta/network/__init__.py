"""Layers, and the builder from a recipe to a Keras model. Runs on any Keras backend."""
