"""Each route parses, calls one use case, and renders."""
