"""Products of tall, thin matrices, a few rows at a time.

BLAS would share a whole product among its threads, which gains little at these sizes. They then
spin for some 20 ms, on the core that the rest of the chain needs. Small products stay on one.
"""

from __future__ import annotations

import numpy as np

LARGEST = 200_000  # multiplications in one product; OpenBLAS starts threads from 2**18


def matmul(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix`."""
    block, matrix = _block(matrix.size), np.ascontiguousarray(matrix)
    whole = len(rows) - len(rows) % block
    result = np.empty((len(rows), matrix.shape[1]), np.result_type(rows, matrix))
    np.matmul(_stacked(rows[:whole], block), matrix, out=_stacked(result[:whole], block))
    np.matmul(rows[whole:], matrix, out=result[whole:])
    return result


def _block(multiplications_a_row: int) -> int:
    return max(LARGEST // max(multiplications_a_row, 1), 1)


def _stacked(rows: np.ndarray, block: int) -> np.ndarray:
    return rows.reshape(len(rows) // block, block, rows.shape[1])
