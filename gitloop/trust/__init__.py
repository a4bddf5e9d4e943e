"""The trusted core: did a quorum sign every changed byte? Start at `signed_change.py`."""
