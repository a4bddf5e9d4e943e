"""Verifies SSH signatures in this process, in the forms that OpenSSH itself writes."""
