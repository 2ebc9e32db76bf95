"""The SavedModel for TF Serving, and a client for the server."""
