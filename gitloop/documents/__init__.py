"""Reading, judging and editing the files that people write: Markdown artifacts and strict YAML."""
