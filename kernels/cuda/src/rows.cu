// rows.cu: choose rows of a CSR matrix, and list its entries.
//
// A contiguous range of rows is a copy. Any other choice scans the rows' lengths and then
// copies by output position, so neither a long row nor a repeated one unbalances the grid.
#include "expand.cuh"
#include "pattern.cuh"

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

// The same for the part of each sorted row that lies in the columns [first, end).
template <class I> struct MeasureRowParts : MeasureRows<I> {
  Pattern<I> pattern;
  i64 first, end;

  DEVICE typename MeasureRows<I>::Row load(i64 k) const {
    const auto row = MeasureRows<I>::load(k);
    const auto find = [&](i64 col) { return pattern.search(row.begin, row.begin + row.length, I(col)).position; };
    const I begin = find(first);
    return {begin, I(find(end) - begin)};
  }
};

template <class I, class W> struct GatherRows : CopyEntries<I, W> {
  const I* shifts;
  i64 first_column;

  DEVICE auto load(I k, I row) const {
    auto entry = this->in.get(k + shifts[row]);
    entry.index -= I(first_column);
    return entry;
  }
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
