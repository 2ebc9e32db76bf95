"""A module for each kind of document. `tfmeta.texts.documents` lists them."""
