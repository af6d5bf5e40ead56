// coordinates.cu: operations on entries with RANK coordinates.
//
// Coordinates are compared axis by axis and never multiplied out, except to address a dense
// array, so a shape may have any number of cells.
#include "compact.cuh"

// Marks the first (side = -1) or the last (side = 1) of each run of equal coordinates.
template <class I, int RANK> struct EndOfRun : PlainTest {
  const I* coords[RANK];
  i64 count, side;

  DEVICE bool load(i64 k) const {
    const i64 neighbor = least(greatest(k + side, 0ll), count - 1);
    bool differs = neighbor == k;
#pragma unroll
    for (int axis = 0; axis < RANK; axis++) differs |= coords[axis][k] != coords[axis][neighbor];
    return differs;
  }
};

template <class T> DEVICE T add(T a, T b) { return a + b; }
DEVICE int add(int a, int b) { return int(u32(a) + u32(b)); }
DEVICE i64 add(i64 a, i64 b) { return i64(u64(a) + u64(b)); }
DEVICE bool add(bool a, bool b) { return a || b; }
template <class F> DEVICE Complex<F> add(Complex<F> a, Complex<F> b) { return {a.re + b.re, a.im + b.im}; }

// One thread adds up a whole run, in order, so that the sum is the same on every device.
template <class T> struct SumRuns : Output<T> {
  const T* values;
  Marks starts;

  DEVICE T load(i64 k) const {
    T sum = values[k];
    for (k++; k < starts.count && !starts.test(k); k++) sum = add(sum, values[k]);
    return sum;
  }
};

// The offsets of entries sorted by row. Only marked entries count, if there are marks; and they
// come on top of a matrix, if there is a base.
template <class I> struct RowStarts {
  I* out;
  const I* rows;
  i64 count;
  Marks marks;
  const I* base;

  DEVICE void operator()(i64 row) const {
    const I start = partition_point(I(0), I(count), [&](I k) { return rows[k] < I(row); });
    out[row] = (marks.words ? I(marks.rank(start)) : start) + (base ? base[row] : 0);
  }
};

template <class I, int RANK> struct InRanges : PlainTest {
  const I* coords[RANK];
  RangeMap<I> ranges[RANK];

  DEVICE bool load(i64 k) const {
    bool inside = true;
#pragma unroll
    for (int axis = 0; axis < RANK; axis++) inside &= ranges[axis].find(coords[axis][k]) >= 0;
    return inside;
  }
};

template <class I> struct Renumber : Output<I> {
  const I* coords;
  RangeMap<I> range;
  DEVICE I load(i64 k) const { return range.find(coords[k]); }
};

template <class I, int RANK, class W> struct Lookup {
  W* out;
  const I* coords[RANK];
  const W* values;
  i64 count;
  IDs points[RANK];
  Scalar fill;

  DEVICE void operator()(i64 k) const {
    I point[RANK];
#pragma unroll
    for (int axis = 0; axis < RANK; axis++) point[axis] = I(points[axis][k]);
    const auto compare = [&](I entry) {
#pragma unroll
      for (int axis = 0; axis < RANK; axis++)
        if (const I coord = coords[axis][entry]; coord != point[axis]) return coord < point[axis] ? -1 : 1;
      return 0;
    };
    const I entry = partition_point(I(0), I(count), [&](I entry) { return compare(entry) < 0; });
    out[k] = entry < count && compare(entry) == 0 ? values[entry] : fill.as<W>();
  }
};

template <class I, int RANK, class W> struct Scatter {
  W* cells;
  const I* coords[RANK];
  const W* values;
  i64 shape[RANK];

  DEVICE void operator()(i64 k) const {
    i64 cell = 0;
#pragma unroll
    for (int axis = 0; axis < RANK; axis++) cell = cell * shape[axis] + coords[axis][k];
    cells[cell] = values[k];
  }
};

template <class T> DEVICE bool same(T a, T b) { return a == b || (a != a && b != b); }
template <class F> DEVICE bool same(Complex<F> a, Complex<F> b) { return same(a.re, b.re) && same(a.im, b.im); }

template <class T> struct Differs : PlainTest {
  const T* cells;
  Scalar fill;
  DEVICE bool load(i64 k) const { return !same(cells[k], fill.as<T>()); }
};

template <class I> struct Unravel : Output<I> {
  i64 stride, extent;
  DEVICE I load(i64 cell) const { return I(cell / stride % extent); }
};
