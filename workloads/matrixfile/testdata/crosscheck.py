"""Write files to FOLDER/theirs, or compare them with their copies in FOLDER/ours."""

import sys
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

try:
    import sparse as pydata
except ImportError:
    pydata = None


def write(folder: Path) -> None:
    rng = np.random.default_rng(1)
    a = rng.uniform(1, 99, (6, 8)) * (rng.random((6, 8)) < 0.4)
    z = a + 1j * a[::-1]
    for code in ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]:
        np.save(folder / code, a.astype(code))
        np.save(folder / f"{code}-big", np.asfortranarray(a.astype(">" + code)))
        sp.save_npz(folder / code, sp.csr_matrix(a.astype(code)))
    np.save(folder / "complex", z.astype(">c8"))
    np.save(folder / "halves", np.arange(1 << 16, dtype="u2").view("f2"))
    np.save(folder / "cube", np.asfortranarray(z.reshape(2, 4, 6)))
    np.save(folder / "scalar", np.int32(7))
    np.save(folder / "empty", np.zeros((3, 0, 2)))
    for layout in ["csr", "csc", "coo", "dia"]:
        sp.save_npz(folder / layout, sp.coo_matrix(z).asformat(layout))
    sp.save_npz(folder / "bsr", sp.bsr_matrix(a, blocksize=(3, 2)), compressed=False)
    sp.save_npz(folder / "nothing", sp.csr_matrix((3, 4)))
    s = z[:, :6]
    kinds = {
        "general": z,
        "symmetric": (s + s.T).real,
        "skew-symmetric": (s - s.T).real.astype(int),
        "hermitian": s + s.T.conj(),
    }
    for symmetry, m in kinds.items():
        for name, value in [("array", m), ("coordinate", sp.coo_matrix(m))]:
            file = str(folder / f"{name}-{symmetry}.mtx")
            scipy.io.mmwrite(file, value, symmetry=symmetry)
    cube = a.reshape(2, 4, 6)
    if np.lib.NumpyVersion(scipy.__version__) >= "1.16.0":
        sp.save_npz(folder / "coo-3d", sp.coo_array(cube))
        sp.save_npz(folder / "csr-1d", sp.csr_array(a.ravel()))
    if pydata:
        filled = np.where(cube == 0, np.nan, cube)
        pydata.save_npz(folder / "fill", pydata.COO.from_numpy(filled, np.nan))
        gcxs = pydata.GCXS.from_numpy(cube, compressed_axes=(0, 2))
        pydata.save_npz(folder / "gcxs", gcxs)


def read(file: Path) -> np.ndarray:
    if file.suffix == ".npy":
        return np.load(file)
    if file.suffix == ".mtx":
        m = scipy.io.mmread(str(file))
        return m.toarray() if sp.issparse(m) else m
    if "format" in np.load(file):
        return sp.load_npz(file).toarray()
    return pydata.load_npz(file).todense()


def compare(theirs: Path, ours: Path) -> None:
    for original in theirs.iterdir():
        want, copies = read(original), list(ours.glob(original.name + ".*"))
        assert copies, original
        for copy in copies:
            got = read(copy)
            assert got.shape == want.shape, copy
            np.testing.assert_array_equal(got, want, err_msg=str(copy))
            if copy.suffix != ".mtx" and want.dtype != np.float16:
                assert got.dtype == want.dtype.newbyteorder("="), copy
    print(len(list(ours.iterdir())), "copies agree with SciPy", scipy.__version__)


if __name__ == "__main__":
    theirs, ours = Path(sys.argv[2], "theirs"), Path(sys.argv[2], "ours")
    if sys.argv[1] == "write":
        theirs.mkdir()
        ours.mkdir()
        write(theirs)
    else:
        compare(theirs, ours)
