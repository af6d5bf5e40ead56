// scan.cuh: prefix sums over a warp, a block and a grid.
//
// The grid scan takes one pass: each tile publishes its sum, then adds up its predecessors'
// until it meets one that has published a running total (decoupled look-back). It relies on
// blocks starting in order, so that no tile waits for one that is not running.
#pragma once
#include "transform.cuh"

struct Plus { template <class T> DEVICE T operator()(T a, T b) const { return a + b; } };
struct Max { template <class T> DEVICE T operator()(T a, T b) const { return greatest(a, b); } };

// Inclusive.
template <class T, class Combine = Plus> DEVICE T warp_scan(T value, Combine combine = {}) {
#pragma unroll
  for (int distance = 1; distance < WARP; distance *= 2) {
    const T earlier = __shfl_up_sync(ALL_LANES, value, distance);
    if (lane_id() >= distance) value = combine(earlier, value);
  }
  return value;
}

template <class T> struct Scanned { T before, total; };

// Exclusive, from zero, over the value that each warp holds in its last lane. It has one
// barrier, so a kernel may call it once for each T.
template <int WARPS, class T, class Combine = Plus> DEVICE Scanned<T> scan_warps(T value, Combine combine = {}) {
  __shared__ T values[WARPS];
  if (lane_id() == WARP - 1) values[warp_id()] = value;
  __syncthreads();
  Scanned<T> result = {0, 0};
#pragma unroll
  for (int warp = 0; warp < WARPS; warp++) {
    if (warp == warp_id()) result.before = result.total;
    result.total = combine(result.total, values[warp]);
  }
  return result;
}

// What tiles publish. A link is stamped with its launch, so the array is never cleared, and
// holds its sum in the same word, so no fence is needed.
struct Chain {
  volatile u64* links;
  u64 stamp;

  // Sums saturate here, far beyond any memory.
  static constexpr i64 MAX_SUM = (1ll << 41) - 1;

  struct Link {
    u64 bits;
    DEVICE i64 sum() const { return bits & MAX_SUM; }
    DEVICE bool is_running_total() const { return bits >> 41 & 1; }
  };

  DEVICE void publish(i64 at, i64 sum, bool running_total) const {
    links[at] = stamp << 42 | u64(running_total) << 41 | least(sum, i64(MAX_SUM));
  }
  // Positions before the first tile read as a running total of zero.
  DEVICE Link peek(i64 at) const { return {at < 0 ? stamp << 42 | 1ull << 41 : links[at]}; }
  DEVICE bool is_current(Link link) const { return link.bits >> 42 == stamp; }
};

// Returns the sum of all earlier blocks' sums. The last block writes the grand total.
DEVICE i64 scan_blocks(const Chain& chain, i64 sum, i64* total) {
  __shared__ i64 result;
  if (warp_id() == 0) {
    if (lane_id() == 0) chain.publish(blockIdx.x, sum, false);
    i64 before = 0;
    u32 complete = 0;
    for (i64 at = i64(blockIdx.x) - 1 - lane_id(); !complete; at -= WARP) {
      Chain::Link link;
      do link = chain.peek(at); while (!chain.is_current(link));
      complete = __ballot_sync(ALL_LANES, link.is_running_total());
      before += __shfl_sync(ALL_LANES, warp_scan(link.sum()), complete ? __ffs(complete) - 1 : WARP - 1);
    }
    if (lane_id() == 0) {
      chain.publish(blockIdx.x, before + sum, true);
      result = before;
      if (blockIdx.x == gridDim.x - 1) *total = before + sum;
    }
  }
  __syncthreads();
  return result;
}

template <class Op> struct Scan { i64 count; Chain chain; i64* total; Op op; };

// Calls op.store(k, item, sum of the earlier items' lengths) for item = op.load(k), and once
// more with k = count and an empty item. A thread takes ITEMS of them.
template <class Op, int ITEMS> __global__ void __launch_bounds__(THREADS) scan(const __grid_constant__ Scan<Op> p) {
  typedef decltype(p.op.load(0)) Item;
  const i64 first = (i64(blockIdx.x) * THREADS + warp_id() * WARP) * ITEMS + lane_id();
  Item items[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) items[i] = first + i * WARP < p.count ? p.op.load(first + i * WARP) : Item{};

  i64 before[ITEMS], sum = 0;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const i64 through = sum + warp_scan(i64(items[i].length));
    before[i] = through - items[i].length;
    sum = __shfl_sync(ALL_LANES, through, WARP - 1);
  }
  const Scanned<i64> warps = scan_warps<THREADS / WARP>(sum);
  const i64 base = scan_blocks(p.chain, warps.total, p.total) + warps.before;
#pragma unroll
  for (int i = 0; i < ITEMS; i++)
    if (first + i * WARP <= p.count) p.op.store(first + i * WARP, items[i], base + before[i]);
}
