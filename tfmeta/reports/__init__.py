"""Tables, pages and output formats."""
