"""Users' files and documents, from bytes to sentences and words."""
