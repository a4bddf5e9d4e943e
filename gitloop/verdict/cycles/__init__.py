"""Where a review cycle stands, and where it goes next."""
