"""The stages of a review cycle, and a person's decisions about one."""
