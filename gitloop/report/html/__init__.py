"""gitloop's pages: what they all share, and the report."""
