"""A contract file as a form. Each input names its place in the file, so nothing else is lost."""
