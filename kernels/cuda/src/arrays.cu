// arrays.cu: operations on flat arrays.
#include "compact.cuh"

template <class W> struct Fill : Output<W> {
  Scalar value;
  DEVICE W load(i64) const { return value.as<W>(); }
};

// Under emit, this compacts an array.
template <class W> struct Copy : Output<W> {
  const W* in;
  DEVICE W load(i64 k) const { return in[k]; }
};

template <class I> struct Resolve : Output<I> {
  IDs ids;
  DEVICE I load(i64 k) const { return I(ids[k]); }
};

template <class I, class W> struct Take : Output<W> {
  const W* in;
  const I* at;
  DEVICE W load(i64 k) const { return in[at[k]]; }
};

template <class W> struct Repeat : Output<W> {
  const W* in;
  i64 block, times;
  DEVICE W load(i64 k) const { return in[k / (block * times) * block + k % block]; }
};
