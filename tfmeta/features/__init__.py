"""From words to arrays."""
