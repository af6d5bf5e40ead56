"""Evaluates index expressions with NumPy, SciPy and, if installed, pydata/sparse.

Each line of standard input is a case and each line of standard output holds the
libraries' answers to it. scipy_test.go defines both.
"""

import base64
import json
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
import scipy.sparse as sp

try:
    import sparse as pydata
except ImportError:
    pydata = None

Json = dict[str, Any]


def read_dense(t: Json) -> Any:
    data = base64.b64decode(t["Data"] or "")
    return np.frombuffer(data, t["DType"]).reshape(t["Shape"] or ()).copy()


def read_scipy(a: Json) -> Any:
    values, shape = read_dense(a["Values"]), tuple(a["Shape"])
    coords = tuple(read_dense(c) for c in a["Coords"])
    if a["Format"] == "coo":
        return sp.coo_array((values, coords), shape=shape)
    kind = sp.csr_array if a["Format"] == "csr" else sp.csc_array
    return kind((values, coords[0], read_dense(a["Offsets"])), shape=shape)


def read_numpy(a: Json) -> Any:
    entries = read_scipy(a).tocoo()
    cells = np.full(entries.shape, read_dense(a["Fill"]))
    cells[entries.coords] = 0
    np.add.at(cells, entries.coords, entries.data)
    return cells


def read_pydata(a: Json) -> Any:
    entries = read_scipy(a).tocoo()
    fill = read_dense(a["Fill"])[()]
    return pydata.COO(entries.coords, entries.data, entries.shape, fill_value=fill)


def evaluate(case: Json, read_sparse: Callable[[Json], Any]) -> Json:
    names = {
        name: read_sparse(array) if "Coords" in array else read_dense(array)
        for name, array in case["Arrays"].items()
    }
    try:
        if " = " in case["Expression"]:
            if sp.issparse(names["A"]):
                names["A"].sum_duplicates()  # as Set does
            exec(case["Expression"], names)  # noqa: S102 - the test wrote it
            result = names["A"]
        else:
            result = eval(case["Expression"], names)
        stored = getattr(result, "nnz", -1)
        cells = np.asarray(result.todense() if stored >= 0 else result)
    except Exception as error:  # noqa: BLE001 - any refusal is an answer
        return {"Error": f"{type(error).__name__}: {error}"}
    data = base64.b64encode(cells.tobytes()).decode()
    return {
        "Stored": int(stored),
        "Cells": {"DType": cells.dtype.name, "Shape": cells.shape, "Data": data},
    }


def main() -> None:
    warnings.simplefilter("ignore")
    print(f"NumPy {np.__version__}, SciPy {scipy.__version__}", file=sys.stderr)
    for line in sys.stdin:
        case = json.loads(line)
        answers = {"NumPy": evaluate(case, read_numpy)}
        valid = "Error" not in answers["NumPy"]
        if valid and not case["NotForSciPy"]:
            answers["SciPy"] = evaluate(case, read_scipy)
        is_get = " = " not in case["Expression"]
        if valid and is_get and pydata and "--pydata" in sys.argv:
            answers["pydata/sparse"] = evaluate(case, read_pydata)
        print(json.dumps(answers))


if __name__ == "__main__":
    main()
