// rows.cu: choose rows of a CSR matrix, and list its entries.
//
// A contiguous range of rows is a copy. Any other choice scans the rows' lengths and then
// copies by output position, so neither a long row nor a repeated one unbalances the grid.
#include "expand.cuh"

// Rebases the offsets of a range of rows, and tells the host where its entries lie.
template <class I> struct SliceOffsets {
  I* out;
  const I* offsets;  // from the first row chosen
  i64 rows;
  i64* bounds;

  DEVICE I load(i64 k) const { return offsets[k] - offsets[0]; }
  DEVICE void store(i64 k, I offset) const {
    out[k] = offset;
    if (k == rows) bounds[0] = offsets[0], bounds[1] = offset;
  }
};

template <class I, class W> struct CopyEntries {
  Entries<I, W> out, in;

  DEVICE auto load(i64 k) const { return in.get(k); }
  template <class Item> DEVICE void store(i64 k, const Item& item) const { out.put(k, item); }
};

// Finds where each chosen row starts in the result, and how far its entries move.
template <class I> struct MeasureRows {
  I *out_offsets, *shifts;
  const I* offsets;
  IDs rows;

  struct Row { I begin, length; };
  DEVICE Row load(i64 k) const {
    const i64 row = rows[k];
    return {offsets[row], I(offsets[row + 1] - offsets[row])};
  }
  DEVICE void store(i64 k, Row row, i64 before) const {
    out_offsets[k] = I(before);
    shifts[k] = I(row.begin - before);
  }
};

template <class I, class W> struct GatherRows : CopyEntries<I, W> {
  const I* shifts;
  DEVICE auto load(I k, I row) const { return this->in.get(k + shifts[row]); }
};

// Turns each entry into one for every place at which its column was asked for. The rows being
// gathered are those of a table from a column to its places.
template <class I, class W> struct RepeatEntries : GatherRows<I, W> {
  DEVICE typename Entries<I, W>::Item load(I k, I entry) const {
    return {this->in.indices[k + this->shifts[entry]], this->in.values[entry]};
  }
};

template <class I, class W> struct ListEntries {
  I* rows;
  Entries<I, W> out, in;

  struct Triplet { I row; typename Entries<I, W>::Item entry; };
  DEVICE Triplet load(I k, I row) const { return {row, in.get(k)}; }
  DEVICE void store(I k, const Triplet& triplet) const {
    rows[k] = triplet.row;
    out.put(k, triplet.entry);
  }
};

template <class I> struct ListRows : Output<I> {
  DEVICE I load(I, I row) const { return row; }
};
