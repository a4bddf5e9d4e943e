"""The git commands that change a repository or talk to a remote. No verdict or rule may import these."""
