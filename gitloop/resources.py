"""Where the shipped graphs, templates and hook shims are."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """`graphs`, `templates` or `githooks`: beside the package in a checkout, inside it in a wheel."""
    package = Path(__file__).parent
    packed = package / "shipped" / folder
    return packed if packed.is_dir() else package.parent / folder
