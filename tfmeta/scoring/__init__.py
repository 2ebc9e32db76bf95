"""Scores, folds, paired tests and corpus statistics. Nothing here needs TensorFlow."""
