// columns.cu: choose columns of a CSR matrix.
//
// The entries are compacted by whether a map knows their column, and the new row offsets are
// the ranks of the old ones. A map is a RangeMap, or one of those in idmap.cuh.
// Bytes:  the indices once, then the kept entries.
// Loses:  to its floor when the bit set outgrows shared memory; random reads of L2 then bound it.
#include "compact.cuh"
#include "idmap.cuh"

template <class Map> struct BuildMap {
  i64 count;
  Map map;
  IDs ids;
  i64* irregular;  // in host memory: whether the ids fail to ascend; whether they repeat
};

template <class Map> __global__ void __launch_bounds__(THREADS) build_map(const __grid_constant__ BuildMap<Map> p) {
  const i64 k = i64(blockIdx.x) * THREADS + threadIdx.x;
  bool unordered = false, repeated = false;
  if (k < p.count) {
    const i64 id = p.ids[k];
    unordered = k > 0 && p.ids[k - 1] >= id;
    repeated = p.map.add(id, k);
  }
  // Writes to the host are slow, so one thread speaks for the block.
  if (__syncthreads_or(unordered) && threadIdx.x == 0) p.irregular[0] = 1;
  if (__syncthreads_or(repeated) && threadIdx.x == 0) p.irregular[1] = 1;
}

// The table already holds the rank of each word's first id, so this needs no scan.
template <class I> struct RankWords : Output<typename RankMap<I>::Word> {
  DenseMap<I> map;

  DEVICE typename RankMap<I>::Word load(i64 k) const {
    const u32 bits = map.set.words[k];
    return {bits, bits ? map.find(I(32 * k + __ffs(bits) - 1)) : I(0)};
  }
};

template <class I> struct InRange {
  const I* indices;
  RangeMap<I> map;

  DEVICE I load(i64 k) const { return load_once(indices + k); }
  DEVICE auto prepare() const { return [this](I id) { return map.find(id) >= 0; }; }
};

constexpr int SHARED_SET_WORDS = 8192;

// If SHARED, the map's bit set is small enough for each block to keep a copy.
template <class I, class Map, bool SHARED> struct InMap {
  const I* indices;
  Map map;

  DEVICE I load(i64 k) const { return load_once(indices + k); }
  DEVICE auto prepare() const {
    const u32* words = map.set.words;
    if constexpr (SHARED) {
      __shared__ u128 copy[SHARED_SET_WORDS / 4];
      for (int k = threadIdx.x; k < map.set.word_count / 4; k += MARK_THREADS) copy[k] = reinterpret_cast<const u128*>(words)[k];
      __syncthreads();
      words = reinterpret_cast<const u32*>(copy);
    }
    return [this, words](I id) { return map.contains(words, id); };
  }
};

template <class I, class W, class Map> struct KeepColumns {
  Entries<I, W> out, in;
  Map map;

  DEVICE auto load(i64 k) const {
    auto entry = in.get(k);
    entry.index = map.find(entry.index);
    return entry;
  }
  template <class Item> DEVICE void store(i64 k, const Item& item) const { out.put(k, item); }
};

template <class I> struct RankOffsets : Output<I> {
  const I* offsets;
  Marks marks;
  DEVICE I load(i64 row) const { return I(marks.rank(offsets[row])); }
};

// For each id in the list, the place that stands for all its repeats.
template <class I, class Map> struct FindPlaces : Output<I> {
  Map map;
  IDs ids;
  DEVICE I load(i64 k) const { return map.find(I(ids[k])); }
};
