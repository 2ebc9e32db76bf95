"""Trained models: training, tagging, saving and loading. Input is checked before TensorFlow loads."""

from tfmeta.tagger.tagger import Tagger, load

__all__ = ["Tagger", "load"]
