"""Writes matrices with hard rows, a vector, and SciPy's products, into the current folder."""

import numpy as np
import scipy.sparse as sp

random = np.random.default_rng(1)
COLUMNS = 1500
x = random.uniform(1, 2, COLUMNS).astype(np.float32)
np.save("x.npy", x)
for name, lengths in {
    "skewed": [0, 0, 1500, 0, 3, 447, 448, 449, *random.integers(0, 9, 300), 1200, 0],
    "hollow": [0] * 1000 + [1] + [0] * 500,
    "empty": [0, 0, 0],
    "one": [1400],
}.items():
    a = sp.lil_array((len(lengths), COLUMNS), dtype=np.float32)
    for row, length in enumerate(lengths):
        a[row, random.choice(COLUMNS, length, replace=False)] = random.uniform(1, 2, length)
    sp.save_npz(f"{name}.npz", a.tocsr())
    np.save(f"y-{name}.npy", a.tocsr().astype(np.float64) @ x.astype(np.float64))
