"""The commands of `batch`, and what they share."""
