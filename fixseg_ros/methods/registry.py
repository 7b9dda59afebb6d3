"""The methods by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from fixseg_ros.methods.fused.chain import Fused
from fixseg_ros.methods.kootstra.chain import Kootstra
from fixseg_ros.methods.method import Method
from fixseg_ros.methods.mishra.chain import Mishra
from fixseg_ros.models.weights import load_weights

_BUILDERS: dict[str, Callable[[str, str], Method[Any]]] = {
    'fused': lambda path, provider: Fused(load_weights(path), provider),
    'mishra': lambda path, provider: Mishra(),
    'kootstra': lambda path, provider: Kootstra(load_weights(path)),
}


def create_method(name: str, weights: str, provider: str) -> Method[Any]:
    """A method with no past. `weights` names a file, or is empty for the shipped one."""
    return _BUILDERS[name](weights, provider)
