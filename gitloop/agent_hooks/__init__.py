"""What gitloop tells a coding agent that the user started, through that agent's own hooks."""
