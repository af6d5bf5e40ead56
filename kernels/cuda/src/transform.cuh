// transform.cuh: apply an operation to each of count items.
#pragma once
#include "base.cuh"

constexpr int THREADS = 256;
constexpr int TRANSFORM_ITEMS = 8;

template <class Op> struct Each { i64 count; Op op; };

// For operations bound by latency: op(k), a thread for each k.
template <class Op> __global__ void __launch_bounds__(THREADS) for_each(const __grid_constant__ Each<Op> p) {
  const i64 k = i64(blockIdx.x) * THREADS + threadIdx.x;
  if (k < p.count) p.op(k);
}

// Runs store(i, load(i)) for those of i = first, first + STRIDE, ... (ITEMS in all) that lie
// in [0, end). All loads come before any store, so that they are in flight together.
template <int ITEMS, int STRIDE, class Load, class Store>
DEVICE void load_then_store(int first, int end, Load load, Store store) {
  const auto run = [&](auto inside) {
    decltype(load(0)) items[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
      if (inside(first + i * STRIDE)) items[i] = load(first + i * STRIDE);
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
      if (inside(first + i * STRIDE)) store(first + i * STRIDE, items[i]);
  };
  // The whole warp takes one path, or its stores would be split.
  const int warp_first = first - lane_id();
  if (warp_first >= 0 && warp_first + (ITEMS - 1) * STRIDE + WARP <= end) run([](int) { return true; });
  else run([&](int i) { return u32(i) < u32(end); });
}

// For operations bound by bandwidth: op.store(k, op.load(k)).
template <class Op> __global__ void __launch_bounds__(THREADS) transform(const __grid_constant__ Each<Op> p) {
  constexpr i64 TILE = THREADS * TRANSFORM_ITEMS;
  const i64 base = blockIdx.x * TILE;
  load_then_store<TRANSFORM_ITEMS, THREADS>(
      threadIdx.x, int(least(TILE, p.count - base)),
      [&](int i) { return p.op.load(base + i); },
      [&](int i, const auto& item) { p.op.store(base + i, item); });
}
