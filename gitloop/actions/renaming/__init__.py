"""`rename`: what stands in its way, what a person signs for it, and the move itself."""
