"""Review cycles: an artefact is forged, checked and judged until nothing is open."""
