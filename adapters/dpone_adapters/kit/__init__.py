"""What the built-in connectors are made of, for plugins to use as well."""
