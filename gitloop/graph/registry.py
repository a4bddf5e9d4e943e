"""A higher layer's module, for the few places where a lower one has to ask it."""

from importlib import import_module
from typing import Any


def layer(module: str) -> Any:
    return import_module(f"gitloop.{module}")
