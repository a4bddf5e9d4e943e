"""`agent install`: what gitloop writes into a coding agent's guide and settings."""
