"""A reader per corpus format."""
