// sort.cu: a stable radix sort of entries by one of their coordinates, low digits first.
//
// count_digits counts all of a coordinate's digits at once. A sort_pass then takes one sweep:
// a block ranks its tile, learns each digit's start from earlier tiles by look-back, and moves
// every array through shared memory so that its writes come in runs.
// Bytes:  each pass reads and writes the entries once.
#include "expand.cuh"

constexpr int DIGIT_BITS = 8;
constexpr int DIGITS = 1 << DIGIT_BITS;

template <class I> struct CountDigits {
  u64* counts;  // DIGITS for each pass, starting as zeros
  const I* keys;
  i64 count, passes, bits;
};

template <class I> __global__ void __launch_bounds__(THREADS) count_digits(const __grid_constant__ CountDigits<I> p) {
  constexpr int MAX_PASSES = 8 * sizeof(I) / DIGIT_BITS;
  constexpr i64 TILE = THREADS * TRANSFORM_ITEMS;
  __shared__ u32 counts[MAX_PASSES * DIGITS];
  const int passes = int(p.passes), bits = int(p.bits);
  for (int k = threadIdx.x; k < passes * DIGITS; k += THREADS) counts[k] = 0;
  __syncthreads();
  for (i64 base = blockIdx.x * TILE; base < p.count; base += gridDim.x * TILE)
    load_then_store<TRANSFORM_ITEMS, THREADS>(
        threadIdx.x, int(least(TILE, p.count - base)),
        [&](int i) { return p.keys[base + i]; },
        [&](int, I key) {
#pragma unroll
          for (int pass = 0; pass < MAX_PASSES; pass++)
            if (pass < passes) atomicAdd(&counts[pass * DIGITS + (u32(key >> pass * bits) & bits_below(bits))], 1u);
        });
  __syncthreads();
  for (int k = threadIdx.x; k < passes * DIGITS; k += THREADS)
    if (counts[k]) atomicAdd(&p.counts[k], u64(counts[k]));
}

constexpr int SORT_THREADS = 512;
constexpr int SORT_WARPS = SORT_THREADS / WARP;
constexpr int SORT_TILE_BYTES = 32768;  // of the widest array

template <class I, int RANK, class W> struct Columns {
  I* coords[RANK];  // the first is the key
  W* values;
};

template <class I, int RANK, class W> struct SortPass {
  Columns<I, RANK, W> out, in;
  i64 count, shift, bits;
  const u64* digit_counts;
  Chain chain;  // DIGITS links for each tile
};

// The lanes whose digit equals this lane's.
DEVICE u32 lanes_with(u32 digit) {
  u32 lanes = ALL_LANES;
#pragma unroll
  for (int bit = 0; bit < DIGIT_BITS; bit++) {
    const bool set = digit >> bit & 1;
    const u32 votes = __ballot_sync(ALL_LANES, set);
    lanes &= set ? votes : ~votes;
  }
  return lanes;
}

// The sum of one digit's counts in all earlier tiles.
DEVICE i64 digit_look_back(const Chain& chain, i64 link) {
  constexpr int WINDOW = 4;
  i64 before = 0;
  for (;; link -= WINDOW * DIGITS) {
    Chain::Link seen[WINDOW];
#pragma unroll
    for (int k = 0; k < WINDOW; k++) seen[k] = chain.peek(link - (k + 1) * DIGITS);
#pragma unroll
    for (int k = 0; k < WINDOW; k++) {
      const Chain::Link earlier = chain.await(link - (k + 1) * DIGITS, seen[k]);
      before += earlier.sum();
      if (earlier.is_running_total()) return before;
    }
  }
}

template <class I, int RANK, class W>
__global__ void __launch_bounds__(SORT_THREADS, 2) sort_pass(const __grid_constant__ SortPass<I, RANK, W> p) {
  constexpr int TILE = SORT_TILE_BYTES / (sizeof(W) > sizeof(I) ? sizeof(W) : sizeof(I));
  constexpr int ITEMS = TILE / SORT_THREADS;
  __shared__ union { I coords[TILE]; W values[TILE]; u32 counts[SORT_WARPS][DIGITS]; } shared;
  __shared__ u8 sorted_digits[TILE];
  __shared__ I destinations[DIGITS];  // where a digit's run goes, less its place in the tile

  const i64 base = i64(blockIdx.x) * TILE;
  const int size = int(least<i64>(TILE, p.count - base));
  const int first = warp_id() * WARP * ITEMS + lane_id();
  const u32 digit_mask = bits_below(int(p.bits));
  const auto digit_of = [&](I key) { return u32(key >> int(p.shift)) & digit_mask; };
  // Padding is all ones, so it sorts to the end of the last tile.
  const auto load = [&](auto* items, const auto* from, auto padding) {
#pragma unroll
    for (int i = 0; i < ITEMS; i++) items[i] = first + i * WARP < size ? from[base + first + i * WARP] : padding;
  };

  I coords[ITEMS];
  load(coords, p.in.coords[0], I(-1));
  u32* const counts = shared.counts[warp_id()];
  for (int digit = lane_id(); digit < DIGITS; digit += WARP) counts[digit] = 0;
  __syncwarp();
  u32 places[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const u32 digit = digit_of(coords[i]);
    const u32 peers = lanes_with(digit);
    const u32 earlier = peers & bits_below(lane_id());
    const u32 seen = counts[digit];
    __syncwarp();
    if (!earlier) counts[digit] = seen + __popc(peers);
    __syncwarp();
    places[i] = seen + __popc(earlier);
  }
  __syncthreads();

  // A thread for each digit turns the warps' counts into their starts in the sorted tile. One
  // scan serves the tile's counts, in the low bits, and the whole array's above them.
  const int digit = threadIdx.x;
  const i64 link = i64(blockIdx.x) * DIGITS + digit;
  u32 in_tile = 0;
  u64 both = 0;
  if (digit <= digit_mask) {
#pragma unroll
    for (int warp = 0; warp < SORT_WARPS; warp++) in_tile += shared.counts[warp][digit];
    p.chain.publish(link, in_tile, false);
    both = p.digit_counts[digit] << 16 | in_tile;
  }
  const u64 through = warp_scan(both);
  const u64 starts = scan_warps<SORT_WARPS>(through).before + through - both;
  if (digit <= digit_mask) {
    u32 start = u16(starts);
#pragma unroll
    for (int warp = 0; warp < SORT_WARPS; warp++) {
      const u32 count = shared.counts[warp][digit];
      shared.counts[warp][digit] = start;
      start += count;
    }
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < ITEMS; i++) places[i] += counts[digit_of(coords[i])];

  const auto stage = [&](auto* tile, const auto* items) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) tile[places[i]] = items[i];
  };
  const auto write = [&](auto* to, const auto* tile, bool is_key) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      const int k = threadIdx.x + i * SORT_THREADS;
      if (is_key) sorted_digits[k] = u8(digit_of(shared.coords[k]));
      if (k < size) to[destinations[sorted_digits[k]] + k] = tile[k];
    }
  };

  // Each array is requested before the previous one is written, to hide its latency.
  W values[ITEMS];
#pragma unroll
  for (int axis = 0; axis < RANK; axis++) {
    stage(shared.coords, coords);
    if (axis + 1 < RANK) load(coords, p.in.coords[(axis + 1) % RANK], I(0));
    else load(values, p.in.values, W{});
    if (axis == 0 && digit <= digit_mask) {
      const i64 before = digit_look_back(p.chain, link);
      p.chain.publish(link, before + in_tile, true);
      destinations[digit] = I((starts >> 16) + before - u16(starts));
    }
    write(p.out.coords[axis], shared.coords, axis == 0);
  }
  stage(shared.values, values);
  write(p.out.values, shared.values, false);
}
