"""Cross-validation and experiments: planning, running and the run folder. Only workers import TensorFlow."""
