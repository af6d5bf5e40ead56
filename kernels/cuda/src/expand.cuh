// expand.cuh: visit every position of a segmented array, knowing its segment.
//
// Input:  offsets has segments + 1 non-decreasing entries, from 0 to count.
// Split:  each block takes an equal tile of positions, so a long segment stalls nothing.
//         Segments that start in the tile mark their first position, and a running maximum
//         spreads the marks. A tile that spans a crowd of empty segments searches instead.
#pragma once
#include "scan.cuh"

constexpr int EXPAND_ITEMS = 8;
constexpr int EXPAND_TILE = THREADS * EXPAND_ITEMS;

template <class I> struct Segments {
  const I* offsets;
  i64 segments, count;
};

// The segments of the positions [base, base + size), with size <= THREADS * ITEMS.
template <class I, int ITEMS> struct TileSegments {
  Segments<I> all;
  I base;
  int size;

  // Two warps search for the tile's first and last segment. The others need not wait yet.
  DEVICE void find_bounds() const {
    if (warp_id() >= 2) return;
    const I position = base + (warp_id() == 0 ? 0 : size - 1);
    const i64 segment = warp_partition_point(0, all.segments, [&](i64 k) { return all.offsets[k + 1] <= position; });
    if (lane_id() == 0) bounds()[warp_id()] = I(segment);
  }

  // Calls f with a function from a place in the tile to its segment. The block calls this
  // together, after find_bounds, with shared memory for the tile's marks.
  template <class F> DEVICE void with_lookup(u16* marks, F f) const {
    struct __align__(ITEMS < 8 ? 2 * ITEMS : 16) Strip { u16 marks[ITEMS]; };
    Strip* const mine = reinterpret_cast<Strip*>(marks) + threadIdx.x;
    *mine = {};
    __syncthreads();
    const I* const offsets = all.offsets;
    const I first = bounds()[0], last = bounds()[1];
    if (last - first > CROWD) {
      f([&](int i) { return partition_point(first, last, [&](I k) { return offsets[k + 1] <= base + i; }); });
      return;
    }
    for (int k = threadIdx.x + 1; k <= last - first; k += THREADS) {
      const I begin = offsets[first + k];
      if (begin < offsets[first + k + 1]) marks[begin - base] = u16(k);
    }
    __syncthreads();
    Strip strip = *mine;
    u32 latest = 0;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) latest = greatest<u32>(latest, strip.marks[i]);
    const u32 through = warp_scan(latest, Max());
    const u32 in_warp = __shfl_up_sync(ALL_LANES, through, 1);
    latest = greatest(scan_warps<THREADS / WARP>(through, Max()).before, lane_id() ? in_warp : 0);
#pragma unroll
    for (int i = 0; i < ITEMS; i++) strip.marks[i] = u16(latest = greatest<u32>(latest, strip.marks[i]));
    *mine = strip;
    __syncthreads();
    f([&](int i) { return I(first + marks[i]); });
  }

 private:
  static constexpr int CROWD = 16384;
  static DEVICE I* bounds() {
    __shared__ I shared[2];
    return shared;
  }
};

template <class I, class Op> struct Expand { Segments<I> segments; Op op; };

// Calls op.store(position, op.load(position, segment)).
template <class I, class Op>
__global__ void __launch_bounds__(THREADS) expand(const __grid_constant__ Expand<I, Op> p) {
  __shared__ __align__(16) u16 marks[EXPAND_TILE];
  const I base = I(blockIdx.x) * EXPAND_TILE;
  const int size = int(least<i64>(EXPAND_TILE, p.segments.count - base));
  const TileSegments<I, EXPAND_ITEMS> tile = {p.segments, base, size};
  tile.find_bounds();
  tile.with_lookup(marks, [&](auto segment_of) {
    load_then_store<EXPAND_ITEMS, THREADS>(
        threadIdx.x, size,
        [&](int i) { return p.op.load(base + i, segment_of(i)); },
        [&](int i, const auto& item) { p.op.store(base + i, item); });
  });
}
