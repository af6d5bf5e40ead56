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

// One warp's tally of one digit.
struct __align__(8) Tally { u32 lanes, count; };

// Counts each lane's digit, and returns how many equal ones the warp has seen before it.
DEVICE u32 count_in_order(Tally* tallies, u32 digit) {
  atomicOr(&tallies[digit].lanes, 1u << lane_id());
  __syncwarp();
  const Tally tally = tallies[digit];
  __syncwarp();
  const u32 earlier = tally.lanes & bits_below(lane_id());
  if (!earlier) tallies[digit] = {0, tally.count + __popc(tally.lanes)};
  __syncwarp();
  return tally.count + __popc(earlier);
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

template <class I, class W> struct SortTile {
  static constexpr int SIZE = SORT_TILE_BYTES / (sizeof(W) > sizeof(I) ? sizeof(W) : sizeof(I));

  union { I coords[SIZE]; W values[SIZE]; Tally tallies[SORT_WARPS][DIGITS]; };
  u8 sorted_digits[SIZE];
  I destinations[DIGITS];  // where a digit's run goes, less its place in the tile
};

template <bool FULL, class I, int RANK, class W> DEVICE void sort_tile(const SortPass<I, RANK, W>& p, SortTile<I, W>& tile) {
  constexpr int TILE = SortTile<I, W>::SIZE, ITEMS = TILE / SORT_THREADS;
  const i64 base = i64(blockIdx.x) * TILE;
  const int size = FULL ? TILE : int(p.count - base);
  const int first = warp_id() * WARP * ITEMS + lane_id();
  const u32 digit_mask = bits_below(int(p.bits));
  const auto digit_of = [&](I key) { return u32(key >> int(p.shift)) & digit_mask; };
  const auto load = [&](auto* items, const auto* from, auto padding) {
    from += base + first;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) items[i] = FULL || first + i * WARP < size ? from[i * WARP] : padding;
  };

  I coords[ITEMS];
  load(coords, p.in.coords[0], I(-1));  // all ones sort to the end of the last tile
  Tally* const tallies = tile.tallies[warp_id()];
#pragma unroll
  for (int k = 0; k < DIGITS; k += WARP) tallies[k + lane_id()] = {};
  __syncwarp();
  u32 places[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) places[i] = count_in_order(tallies, digit_of(coords[i]));
  __syncthreads();

  // A thread for each digit turns the warps' counts into their starts in the sorted tile. One
  // scan serves the tile's counts, in the low bits, and the whole array's above them.
  const int digit = threadIdx.x;
  const i64 link = i64(blockIdx.x) * DIGITS + digit;
  u32 in_tile = 0;
  u64 both = 0;
  if (digit <= digit_mask) {
#pragma unroll
    for (int warp = 0; warp < SORT_WARPS; warp++) in_tile += tile.tallies[warp][digit].count;
    p.chain.publish(link, in_tile, false);
    both = p.digit_counts[digit] << 16 | in_tile;
  }
  const u64 through = warp_scan(both);
  const u64 starts = scan_warps<SORT_WARPS>(through).before + through - both;
  if (digit <= digit_mask) {
    tile.destinations[digit] = I((starts >> 16) - u16(starts));
    u32 start = u16(starts);
#pragma unroll
    for (int warp = 0; warp < SORT_WARPS; warp++) {
      const u32 count = tile.tallies[warp][digit].count;
      tile.tallies[warp][digit].count = start;
      start += count;
    }
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < ITEMS; i++) places[i] += tallies[digit_of(coords[i])].count;

  const auto stage = [&](auto* sorted, const auto* items) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) sorted[places[i]] = items[i];
  };
  const auto write = [&](auto* to, const auto* sorted, bool is_key) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      const int k = threadIdx.x + i * SORT_THREADS;
      if (is_key) tile.sorted_digits[k] = u8(digit_of(tile.coords[k]));
      if (FULL || k < size) to[tile.destinations[tile.sorted_digits[k]] + k] = sorted[k];
    }
  };

  // Each array is requested before the previous one is written, to hide its latency.
  W values[ITEMS];
#pragma unroll
  for (int axis = 0; axis < RANK; axis++) {
    stage(tile.coords, coords);
    if (axis + 1 < RANK) load(coords, p.in.coords[(axis + 1) % RANK], I(0));
    else load(values, p.in.values, W{});
    if (axis == 0 && digit <= digit_mask) {
      const i64 before = digit_look_back(p.chain, link);
      p.chain.publish(link, before + in_tile, true);
      tile.destinations[digit] += I(before);
    }
    write(p.out.coords[axis], tile.coords, axis == 0);
  }
  stage(tile.values, values);
  write(p.out.values, tile.values, false);
}

template <class I, int RANK, class W>
__global__ void __launch_bounds__(SORT_THREADS, 2) sort_pass(const __grid_constant__ SortPass<I, RANK, W> p) {
  __shared__ SortTile<I, W> tile;
  if (i64(blockIdx.x + 1) * tile.SIZE <= p.count) sort_tile<true>(p, tile);
  else sort_tile<false>(p, tile);
}
