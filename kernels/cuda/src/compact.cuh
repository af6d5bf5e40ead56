// compact.cuh: keep the items that pass a test, in order.
//
// mark tests every item and records a bit and a rank; the host reads the total and allocates
// exactly; emit then visits the kept items. Neither knows of rows, so skew costs nothing.
// Bytes: one for every four items, besides what the operations read and write.
#pragma once
#include "scan.cuh"

// One bit for each of the items 0..count, the last being clear.
struct Marks {
  struct __align__(8) Word { u32 bits, before; };  // before counts from the start of the chunk

  Word* words;
  i64* chunk_starts;
  i64 chunk_shift;  // a chunk is one warp's share: 2^chunk_shift items
  i64 count;

  DEVICE bool test(i64 k) const { return words[k / WARP].bits >> (k % WARP) & 1; }
  // The number of kept items before k.
  DEVICE i64 rank(i64 k) const {
    const Word word = words[k / WARP];
    return chunk_starts[k >> chunk_shift] + word.before + __popc(word.bits & bits_below(k % WARP));
  }
};

constexpr int MARK_THREADS = 512;
constexpr int MARK_ITEMS = 8;

template <class Test> struct Mark { Marks marks; Chain chain; i64* total; Test test; };

// test.prepare(), which a block calls together, returns the function that judges test.load(k).
template <class Test> __global__ void __launch_bounds__(MARK_THREADS) mark(const __grid_constant__ Mark<Test> p) {
  const auto passes = p.test.prepare();
  const i64 count = p.marks.count;
  const i64 chunk = i64(blockIdx.x) * (MARK_THREADS / WARP) + warp_id();
  const i64 end = least((chunk + 1) << p.marks.chunk_shift, count + 1);
  u32 kept = 0;
  for (i64 base = chunk << p.marks.chunk_shift; base < end; base += MARK_ITEMS * WARP) {
    const i64 first = base + lane_id();
    bool keep[MARK_ITEMS];
    if (base + MARK_ITEMS * WARP <= count) {
      decltype(p.test.load(0)) items[MARK_ITEMS];
#pragma unroll
      for (int i = 0; i < MARK_ITEMS; i++) items[i] = p.test.load(first + i * WARP);
#pragma unroll
      for (int i = 0; i < MARK_ITEMS; i++) keep[i] = passes(items[i]);
    } else {
#pragma unroll
      for (int i = 0; i < MARK_ITEMS; i++) keep[i] = first + i * WARP < count && passes(p.test.load(first + i * WARP));
    }
    Marks::Word mine = {};
#pragma unroll
    for (int i = 0; i < MARK_ITEMS; i++) {
      const u32 bits = __ballot_sync(ALL_LANES, keep[i]);
      if (lane_id() == i) mine = {bits, kept};
      kept += __popc(bits);
    }
    if (lane_id() < MARK_ITEMS && base + lane_id() * WARP <= count) p.marks.words[base / WARP + lane_id()] = mine;
  }
  const Scanned<i64> warps = scan_warps<MARK_THREADS / WARP>(i64(kept));
  const i64 before = scan_blocks(p.chain, warps.total, p.total) + warps.before;
  if (lane_id() == 0) p.marks.chunk_starts[chunk] = before;
}

// A test whose load is already the verdict.
struct PlainTest {
  DEVICE auto prepare() const { return [](bool verdict) { return verdict; }; }
};

constexpr int EMIT_ITEMS = 4;

template <class Op> struct Emit { Marks marks; Op op; };

// Calls op.store(rank of k, op.load(k)) for each kept k. A warp takes 1,024 items and first
// lists those kept, so that all its lanes have work however few they are.
template <class Op> __global__ void __launch_bounds__(THREADS) emit(const __grid_constant__ Emit<Op> p) {
  __shared__ u16 lists[THREADS / WARP][WARP * WARP];
  u16* const list = lists[warp_id()];
  const i64 base = (i64(blockIdx.x) * THREADS + warp_id() * WARP) * WARP;
  if (base >= p.marks.count) return;

  const i64 out = p.marks.rank(base);
  u32 bits = base + lane_id() * WARP < p.marks.count ? p.marks.words[base / WARP + lane_id()].bits : 0;
  int at = warp_scan(__popc(bits));
  const int kept = __shfl_sync(ALL_LANES, at, WARP - 1);
  while (bits) {
    const int bit = 31 - __clz(bits);
    list[--at] = u16(lane_id() * WARP + bit);
    bits ^= 1u << bit;
  }
  __syncwarp();
  // Lanes line up with the output, because writing part of a sector costs a read.
  for (int first = lane_id() - int(out % WARP); first < kept; first += EMIT_ITEMS * WARP)
    load_then_store<EMIT_ITEMS, WARP>(
        first, kept,
        [&](int i) { return p.op.load(base + list[i]); },
        [&](int i, const auto& item) { p.op.store(out + i, item); });
}
