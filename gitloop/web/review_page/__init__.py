"""The page of `review --web`: what it shows, what it keeps between runs, and its scripts."""
