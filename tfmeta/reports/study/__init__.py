"""Reports of cross-validations and experiments."""
