"""Batching, fitting and stopping. Runs on any Keras backend."""
