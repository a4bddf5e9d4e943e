"""Text, strict YAML, front matter and globs: the formats that gitloop's files are made of."""
