"""What a person reads before they decide. The terminal, the review page and the report all draw it from here."""
