"""Pretrained encoders and ELMo: loading, tokenising, windows, the Keras layer and frozen features."""
