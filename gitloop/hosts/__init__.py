"""GitHub and GitLab, through the `gh` and `glab` programs. No verdict depends on anything here."""
