"""Every file that gitloop stores says which version of its format it has."""

from collections.abc import Collection

from gitloop.formats.fields import Field


def versioned(root: Field, newest: int, known: Collection[str], required: Collection[str]) -> dict[str, Field]:
    """A file's entries but its version. That is read first, because a newer format has keys that this one lacks."""
    for key, field in root.mapping().items():
        if key.casefold() == "version":
            check_version(field, newest)
    fields = root.mapping(known=("version", *known), required=required)
    return {key: field for key, field in fields.items() if key != "version"}


def check_version(field: Field, newest: int) -> None:
    version = field.integer(minimum=1)
    if version > newest:
        raise field.error(f"format version {version} is newer than this gitloop reads", "upgrade gitloop", "version")
