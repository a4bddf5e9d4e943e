"""The commit, merge and push rules, and the audit. They read, and never write."""
