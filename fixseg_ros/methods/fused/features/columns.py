"""Naming the columns of features, beside the code that fills them."""

from __future__ import annotations

Names = tuple[str, ...]


def named(prefix: str, names: str, *variants: object) -> Names:
    """`prefix/name` for each of the names. With `variants`, all of them for each in turn."""
    suffixes = [f'@{each}' for each in variants] or ['']
    return tuple(f'{prefix}/{name}{suffix}' for suffix in suffixes for name in names.split())


def places(columns: Names, names: str) -> list[int]:
    """The index of each of the names, given without its prefix, for a kernel to use."""
    bare = [each.partition('/')[2] for each in columns]
    return [bare.index(name) for name in names.split()]
