"""From a signed plan to branches that are ready to land."""
