// points.cu: read and write single cells of a canonical CSR matrix.
//
// A thread searches one point's row. Writes are sorted first, which puts the last write to a
// cell at the end of its run and the new entries in the order of their insertion. These are
// then merged with the old ones by output position, so a long row stalls nothing.
#include "compact.cuh"
#include "expand.cuh"
#include "pattern.cuh"

template <class I, class W> struct Sample {
  W* out;
  Pattern<I> pattern;
  const W* values;
  IDs rows, cols;

  DEVICE void operator()(i64 k) const {
    const auto slot = pattern.locate(rows[k], I(cols[k]));
    out[k] = slot.stored ? values[slot.position] : W{};
  }
};

// A write's target is the position of its cell if that is stored, or one of these.
constexpr i64 OVERWRITTEN = -1;
DEVICE i64 insertion_before(i64 position) { return -2 - position; }  // its own inverse

template <class I> struct LocateWrites {
  i64* targets;
  Pattern<I> pattern;
  const I *rows, *cols;
  i64 count;

  DEVICE void operator()(i64 k) const {
    if (k + 1 < count && rows[k + 1] == rows[k] && cols[k + 1] == cols[k]) {
      targets[k] = OVERWRITTEN;
      return;
    }
    const auto slot = pattern.locate(rows[k], cols[k]);
    targets[k] = slot.stored ? slot.position : insertion_before(slot.position);
  }
};

struct IsInsertion : PlainTest {
  const i64* targets;
  DEVICE bool load(i64 k) const { return targets[k] < OVERWRITTEN; }
};

// Lists the new entries, and cuts the merged matrix into segments that each begin with one,
// after a first segment that has none.
template <class I, class W> struct ListInsertions {
  I* cuts;
  Entries<I, W> out, writes;
  const i64* targets;
  i64 inserted, total;

  struct Insertion { i64 position; typename Entries<I, W>::Item entry; };
  DEVICE Insertion load(i64 k) const { return {insertion_before(targets[k]), writes.get(k)}; }
  DEVICE void store(i64 k, const Insertion& insertion) const {
    cuts[k + 1] = I(insertion.position + k);
    out.put(k, insertion.entry);
    if (k == 0) cuts[0] = 0, cuts[inserted + 1] = I(total);
  }
};

template <class I, class W> struct MergeEntries {
  Entries<I, W> out, old, fresh;
  const I* cuts;

  DEVICE auto load(I k, I segment) const {
    const bool is_new = segment > 0 && cuts[segment] == k;
    const Entries<I, W> from = {is_new ? fresh.indices : old.indices, is_new ? fresh.values : old.values};
    return from.get(is_new ? segment - 1 : k - segment);
  }
  template <class Item> DEVICE void store(I k, const Item& item) const { out.put(k, item); }
};

template <class W> struct Overwrite {
  W* out;
  const W* values;
  const i64* targets;
  Marks insertions;

  DEVICE void operator()(i64 k) const {
    if (targets[k] >= 0) out[targets[k] + insertions.rank(k)] = values[k];
  }
};
