"""Products of tall, thin matrices, a few rows at a time.

BLAS would share a whole product among its threads, which gains little at these sizes. They then
spin for some 20 ms, on the core that the rest of the chain needs. Small products stay on one.
"""

from __future__ import annotations

import numpy as np

ROWS = 64  # OpenBLAS starts threads above 2**18 multiplications


def times(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix`."""
    whole, matrix = len(rows) - len(rows) % ROWS, np.ascontiguousarray(matrix)
    result = np.empty((len(rows), matrix.shape[1]), np.result_type(rows, matrix))
    np.matmul(_blocks(rows[:whole]), matrix, out=_blocks(result[:whole]))
    np.matmul(rows[whole:], matrix, out=result[whole:])
    return result


def crossed(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left.T @ right`."""
    whole = len(left) - len(left) % ROWS
    blocks = _blocks(left[:whole]).transpose(0, 2, 1) @ _blocks(right[:whole])
    return blocks.sum(axis=0) + left[whole:].T @ right[whole:]


def _blocks(rows: np.ndarray) -> np.ndarray:
    return rows.reshape(-1, ROWS, rows.shape[1])
