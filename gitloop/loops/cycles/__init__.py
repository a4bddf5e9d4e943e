"""A policy's review cycles: artefact types, laws, appraisers and flows, as they are defined."""
