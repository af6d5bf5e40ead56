// sort.cu: a stable radix sort of entries by one of their coordinates, low digits first.
//
// count_digits counts all of a coordinate's digits at once; each sort_pass then takes one sweep.
// Bytes:  each pass reads and writes the entries once.
// Loses:  to a copy where runs are short, since tiles share the sectors at their ends.
#include "expand.cuh"
#include "sort_tile.cuh"

template <class I> struct CountDigits {
  u64* counts;  // DIGITS for each pass, starting as zeros
  const I* keys;
  i64 count, passes;
  u64 ends;  // a byte for each pass: the bit after its digit
};

template <class I> __global__ void __launch_bounds__(THREADS) count_digits(const __grid_constant__ CountDigits<I> p) {
  constexpr int MAX_PASSES = 8 * sizeof(I) / DIGIT_BITS;
  constexpr i64 TILE = THREADS * TRANSFORM_ITEMS;
  __shared__ u32 counts[MAX_PASSES * DIGITS];
  const int passes = int(p.passes);
  for (int k = threadIdx.x; k < passes * DIGITS; k += THREADS) counts[k] = 0;
  __syncthreads();
  for (i64 base = blockIdx.x * TILE; base < p.count; base += gridDim.x * TILE)
    load_then_store<TRANSFORM_ITEMS, THREADS>(
        threadIdx.x, int(least(TILE, p.count - base)),
        [&](int i) { return p.keys[base + i]; },
        [&](int, I key) {
#pragma unroll
          for (int pass = 0; pass < MAX_PASSES; pass++) {
            const int begin = u8(p.ends << 8 >> 8 * pass), end = u8(p.ends >> 8 * pass);
            if (pass < passes) atomicAdd(&counts[pass * DIGITS + (u32(key >> begin) & bits_below(end - begin))], 1u);
          }
        });
  __syncthreads();
  for (int k = threadIdx.x; k < passes * DIGITS; k += THREADS)
    if (counts[k]) atomicAdd(&p.counts[k], u64(counts[k]));
}

template <class I, int RANK, class W> struct Columns {
  I* coords[RANK];  // the first is the key
  W* values;
};

template <class I, int RANK, class W> struct SortPass {
  Columns<I, RANK, W> out, in;
  Digit digit;
  Segments<I> rows;  // without FROM_OFFSETS, only its count is set
};

// A transposition starts and ends with a compressed axis, and need not write either one out.
constexpr int FROM_OFFSETS = 1;  // the second coordinate is the entry's row
constexpr int TO_COUNTS = 2;     // out.coords[0], which starts as zeros, counts each key

// Adds each run of equal keys to its count, as the difference of its two ends.
template <class I> DEVICE void count_keys(I* counts, const I* sorted, int size) {
  Unsigned<I>* const to = reinterpret_cast<Unsigned<I>*>(counts);
#pragma unroll 4
  for (int end = threadIdx.x + 1; end <= size; end += THREADS) {
    const I key = sorted[end - 1], next = end < size ? sorted[end] : I(-1);
    if (key == next) continue;
    atomicAdd(to + key, Unsigned<I>(end));
    if (next >= 0) atomicAdd(to + next, Unsigned<I>(-end));
  }
}

template <bool FULL, int ENDS, class I, int RANK, class W>
DEVICE void sort_tile(const SortPass<I, RANK, W>& p, SortTile<I, W>& tile) {
  constexpr int SIZE = SortTile<I, W>::SIZE, ITEMS = SortTile<I, W>::ITEMS;
  const i64 base = i64(blockIdx.x) * SIZE;
  const int size = FULL ? SIZE : int(p.rows.count - base);
  const int first = warp_id() * WARP * ITEMS + lane_id();
  const auto load = [&](auto* items, const auto* from, auto padding) {
    from += base + first;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) items[i] = FULL || first + i * WARP < size ? from[i * WARP] : padding;
  };
  u32 places[ITEMS];
  const auto stage = [&](auto* sorted, const auto* items) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) sorted[places[i]] = items[i];
  };
  const auto write = [&](auto* to, const auto* sorted, int slots) {
    __syncthreads();
    tile.slots.write(to, sorted, slots);
  };

  I coords[ITEMS];
  load(coords, p.in.coords[0], I(-1));  // all ones sort to the end of the last tile
  const TileSegments<I, ITEMS> rows = {p.rows, I(base), size};
  if (ENDS & FROM_OFFSETS) rows.find_bounds();
  Run<I> run = tile.rank(p.digit, coords, places);
  stage(tile.coords, coords);
  tile.look_back(p.digit, run);
  run.length = greatest(least(run.length, size - run.start), 0);

  // Each array is requested before the previous one is written, to hide its latency.
  constexpr int STORED = ENDS & FROM_OFFSETS ? 1 : RANK;
  W values[ITEMS];
  int slots = 0;
#pragma unroll
  for (int axis = 0; axis < STORED; axis++) {
    if (axis > 0) stage(tile.coords, coords);
    if (axis + 1 < STORED) load(coords, p.in.coords[(axis + 1) % RANK], I(0));
    else load(values, p.in.values, W{});
    if (axis == 0) slots = tile.slots.cut(run);
    if (axis == 0 && ENDS & TO_COUNTS) count_keys(p.out.coords[0], tile.coords, size);
    else write(p.out.coords[axis], tile.coords, slots);
  }
  stage(tile.values, values);
  write(p.out.values, tile.values, slots);

  if constexpr (ENDS & FROM_OFFSETS) {
    __syncthreads();
    rows.with_lookup(tile.marks, [&](auto row_of) {
#pragma unroll
      for (int i = 0; i < ITEMS; i++) coords[i] = row_of(FULL ? first + i * WARP : least(first + i * WARP, size - 1));
    });
    stage(tile.coords, coords);
    write(p.out.coords[1], tile.coords, slots);
  }
}

template <class I, int RANK, class W, int ENDS = 0>
__global__ void __launch_bounds__(THREADS, 2) sort_pass(const __grid_constant__ SortPass<I, RANK, W> p) {
  __shared__ SortTile<I, W> tile;
  if (i64(blockIdx.x + 1) * tile.SIZE <= p.rows.count) sort_tile<true, ENDS>(p, tile);
  else sort_tile<false, ENDS>(p, tile);
}

// Turns counts into offsets, in place.
template <class I> struct SumCounts {
  I* counts;

  struct Count { I length; };
  DEVICE Count load(i64 k) const { return {counts[k]}; }
  DEVICE void store(i64 k, Count, i64 before) const { counts[k] = I(before); }
};
