"""Trained models: training, tagging, saving and loading. Input is checked before TensorFlow loads."""

from tfmeta.tagger.fitting import train
from tfmeta.tagger.loading import load
from tfmeta.tagger.tagger import Tagger

__all__ = ["Tagger", "load", "train"]
