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

// Finds the segments of the positions [base, base + size), with size <= BLOCK * ITEMS.
// All threads of the block construct it together; marks is shared memory for the tile.
template <class I, int BLOCK, int ITEMS> class TileSegments {
 public:
  DEVICE TileSegments(const Segments<I>& s, I base, int size, u16* marks) : offsets(s.offsets), base(base), marks(marks) {
    struct __align__(16) Strip { u16 marks[ITEMS]; };
    Strip* const mine = reinterpret_cast<Strip*>(marks) + threadIdx.x;
    *mine = {};
    __shared__ I bounds[2];
    if (warp_id() < 2) {
      const I position = base + (warp_id() == 0 ? 0 : size - 1);
      const i64 segment = warp_partition_point(0, s.segments, [&](i64 k) { return offsets[k + 1] <= position; });
      if (lane_id() == 0) bounds[warp_id()] = I(segment);
    }
    __syncthreads();
    first = bounds[0], last = bounds[1];
    if (crowded()) return;

    for (int k = threadIdx.x + 1; k <= last - first; k += BLOCK) {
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
    latest = greatest(scan_warps<BLOCK / WARP>(through, Max()).before, lane_id() ? in_warp : 0);
#pragma unroll
    for (int i = 0; i < ITEMS; i++) strip.marks[i] = u16(latest = greatest<u32>(latest, strip.marks[i]));
    *mine = strip;
    __syncthreads();
  }

  // Calls f with a function from a place in the tile to its segment.
  template <class F> DEVICE void with_lookup(F f) const {
    if (crowded())
      f([&](int i) { return partition_point(first, last, [&](I k) { return offsets[k + 1] <= base + i; }); });
    else
      f([&](int i) { return I(first + marks[i]); });
  }

 private:
  DEVICE bool crowded() const { return last - first > 16384; }

  const I* offsets;
  I base, first, last;
  u16* marks;
};

template <class I, class Op> struct Expand { Segments<I> segments; Op op; };

// Calls op.store(position, op.load(position, segment)).
template <class I, class Op>
__global__ void __launch_bounds__(THREADS) expand(const __grid_constant__ Expand<I, Op> p) {
  __shared__ __align__(16) u16 marks[EXPAND_TILE];
  const I base = I(blockIdx.x) * EXPAND_TILE;
  const int size = int(least<i64>(EXPAND_TILE, p.segments.count - base));
  TileSegments<I, THREADS, EXPAND_ITEMS>(p.segments, base, size, marks).with_lookup([&](auto segment_of) {
    load_then_store<EXPAND_ITEMS, THREADS>(
        threadIdx.x, size,
        [&](int i) { return p.op.load(base + i, segment_of(i)); },
        [&](int i, const auto& item) { p.op.store(base + i, item); });
  });
}
