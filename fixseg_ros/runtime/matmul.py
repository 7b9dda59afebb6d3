"""Products of tall, thin matrices, a few rows at a time.

BLAS would share a whole product among its threads, which gains little at these sizes. They then
spin for some 20 ms, on the core that the rest of the chain needs. Small products stay on one.
"""

from __future__ import annotations

import numpy as np

from fixseg_ros.runtime.kernel import kernel

LARGEST = 200_000  # multiplications in one product; OpenBLAS starts threads from 2**18


def matmul(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix`, in float32."""
    return product(np.ascontiguousarray(rows, np.float32), np.ascontiguousarray(matrix, np.float32))


@kernel
def product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The same for kernels, of contiguous float32 arrays."""
    shape = len(rows), matrix.shape[1]
    if not matrix.size:
        return np.zeros(shape, np.float32)
    result, block = np.empty(shape, np.float32), max(LARGEST // matrix.size, 1)
    for start in range(0, len(rows), block):
        np.dot(rows[start : start + block], matrix, result[start : start + block])
    return result
