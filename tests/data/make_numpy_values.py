"""Writes numpy.txt: what NumPy and JAX give for the cases of tests/array/test_numpy.cpp."""

from pathlib import Path

import jax
import numpy as np

jax.config.update("jax_enable_x64", True)

a = ((np.arange(60) * 37 + 11) % 23 - 9.5).reshape(3, 4, 5)
key = jax.random.key(7)
values = {
    "expression": a + 2 * a * np.exp(-np.abs(a)) - np.where(a > 0, np.sqrt(np.abs(a)), np.maximum(a, -3) ** 2),
    "prod": a.prod(1),
    "argmax": a.argmax(0),
    "cumsum": a.cumsum(1),
    "cumprod": a.cumprod(2),
    "sort": np.sort(a, 1),
    "argsort": np.argsort(a.ravel(), kind="stable"),
    "quantile": np.quantile(a, [0, 0.1, 0.5, 0.77, 1]),
    "quantile_along": np.quantile(a, 0.3, 2),
    "take": np.take(a, [4, -1, 0, 2, 2], 2),
    "compress": a[a > 3],
    "concatenate": np.concatenate([a, a[:, :1]], 1),
    "wrap": np.pad(a, [(4, 1), (0, 0), (2, 7)], "wrap"),
    "symmetric": np.pad(a, [(4, 1), (0, 0), (2, 7)], "symmetric"),
    "edge": np.pad(a, [(4, 1), (0, 0), (2, 7)], "edge"),
    "diff": np.diff(a, axis=0),
    "tril": np.tril(a, 1),
    "triu": np.triu(a, -2),
    "normal_c64": np.asarray(jax.random.normal(key, (3, 5), np.complex64)).view(np.float32),
    "normal_c128": np.asarray(jax.random.normal(key, (3, 5), np.complex128)).view(np.float64),
    "permutation": jax.random.permutation(key, 20),
    "long_permutation": jax.random.permutation(key, 5000)[::50],
    "shuffled": jax.random.permutation(key, a, 1),
}

rng = np.random.default_rng(0)
printed = [
    np.array([0.0, -0.0, 1.5, 100]),
    np.array([0.1, 1 / 3, np.nan, -np.inf]),
    np.array([np.nan, np.inf]),
    np.array([1e-5, 1, 1e150]),
    np.array([1e8, 3e8]),
    np.array([0.1, 2.5, 1 / 3], np.float32),
    np.array([1e6, 2.5e6], np.float32),
    np.array([1e-5, 0.3], np.float32),
    np.array([1 + 2j, -0.5 - 1.25j, complex(np.nan, 1)]),
    np.array([[1e-6j, 1], [2, -3j]], np.complex64),
    np.array([[True, False], [True, True]]),
    np.zeros((2, 0)),
    np.arange(-3, 57, dtype=np.int8),
    np.arange(24, dtype=np.uint16).reshape(2, 3, 4),
    np.arange(8).reshape(2, 1, 2, 2),
    rng.normal(size=(2, 9)),
    rng.normal(size=(2, 9)).astype(np.float32) * 1e-5,
    np.arange(40.0).reshape(2, 20) / 4,
    np.arange(1001, dtype=np.int32) % 10,
    np.arange(1120, dtype=np.int32).reshape(7, 2, 80) % 10,
]

lines = [f"# From NumPy {np.__version__} and JAX {jax.__version__}, by make_numpy_values.py."]
lines += [" ".join([name, *map(str, np.ravel(array).tolist())]) for name, array in values.items()]
lines += [
    "# text, the type, the rank, the extents, the parts of the elements, and what is printed, with / for each new line."
]
for array in printed:
    parts = array.view(array.real.dtype).astype(int if array.dtype.kind in "biu" else float).ravel().tolist()
    words = ["text", array.dtype.name, array.ndim, *array.shape, *parts, str(array).replace("\n", "/")]
    lines.append(" ".join(map(str, words)))
Path(__file__).with_name("numpy.txt").write_text("\n".join(lines) + "\n")
