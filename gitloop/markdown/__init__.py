"""Reading, judging and editing Markdown artifacts."""
