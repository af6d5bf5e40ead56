// sort_tile.cuh: a block's share of one pass of a radix sort.
//
// The block ranks its tile by one digit, learns from earlier tiles where each digit's run goes,
// and then moves each array through shared memory so that it is written in runs.
#pragma once
#include "scan.cuh"

constexpr int DIGIT_BITS = 8;
constexpr int DIGITS = 1 << DIGIT_BITS;
constexpr int SORT_TILE_BYTES = 32768;  // of the widest array
static_assert(THREADS == DIGITS, "each thread looks after one digit");

struct Digit {
  i64 shift, bits;
  const u64* counts;  // of each value, in the whole array
  Chain chain;        // DIGITS links for each tile

  DEVICE u32 mask() const { return bits_below(int(bits)); }
  template <class I> DEVICE u32 of(I key) const { return u32(key >> int(shift)) & mask(); }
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
  for (;;) {
    Chain::Link seen[WINDOW];
#pragma unroll
    for (int k = 0; k < WINDOW; k++) seen[k] = chain.peek(link - (k + 1) * DIGITS);
#pragma unroll
    for (int k = 0; k < WINDOW; k++) {
      if (!chain.is_current(seen[k])) break;
      before += seen[k].sum();
      if (seen[k].is_running_total()) return before;
      link -= DIGITS;
    }
  }
}

// The entries of a tile that share a digit.
template <class I> struct Run { I destination; int start, length; };

// Memory is written in sectors, and one that arrives in parts is much slower than a whole one.
// So runs are cut into slots, one for each sector that they touch, and a warp writes whole slots.
template <class I, int SIZE> class Slots {
 public:
  // The block calls this together, a thread with each run. It returns the number of slots.
  DEVICE int cut(const Run<I>& mine) {
    const int count = slots_in(mine), through = warp_scan(count);
    const Scanned<int> warps = scan_warps<THREADS / WARP>(through);
    const int first = warps.before + through - count;
    if (count <= WARP) describe(mine, first, 0, 1);
    // The whole warp helps with a long run.
    for (u32 long_runs = __ballot_sync(ALL_LANES, count > WARP); long_runs; long_runs &= long_runs - 1) {
      const auto theirs = [&](auto value) { return __shfl_sync(ALL_LANES, value, __ffs(long_runs) - 1); };
      describe({theirs(mine.destination), theirs(mine.start), theirs(mine.length)}, theirs(first), lane_id(), WARP);
    }
    if (threadIdx.x < BATCH * STRIDE) sources[warps.total + threadIdx.x] = {};
    return warps.total;
  }

  template <class T> DEVICE void write(T* to, const T* sorted, int count) const {
    const int lane = threadIdx.x % SECTOR;
    for (int first = threadIdx.x / SECTOR; first < count; first += BATCH * STRIDE) {
      Source source[BATCH];
      T item[BATCH];
      T* address[BATCH];
#pragma unroll
      for (int i = 0; i < BATCH; i++) {
        source[i] = sources[first + i * STRIDE];
        item[i] = sorted[(source[i].start + lane) & (SIZE - 1)];
        address[i] = to + (sectors[first + i * STRIDE] + lane);
      }
#pragma unroll
      for (int i = 0; i < BATCH; i++)
        if (source[i].lanes & 1 << lane) *address[i] = item[i];
    }
  }

 private:
  static constexpr int SECTOR = 8;  // entries
  static constexpr int STRIDE = THREADS / SECTOR, BATCH = 4;
  static constexpr int CAPACITY = SIZE / SECTOR + 2 * DIGITS + BATCH * STRIDE;

  static DEVICE int in_sector(const Run<I>& run) { return int(run.destination) & (SECTOR - 1); }
  static DEVICE int slots_in(const Run<I>& run) { return run.length ? (in_sector(run) + run.length + SECTOR - 1) / SECTOR : 0; }

  DEVICE void describe(const Run<I>& run, int first_slot, int from, int step) {
    for (int k = from; k < slots_in(run); k += step) {
      const int in_run = k * SECTOR - in_sector(run);
      const u32 lanes = bits_below(least(run.length - in_run, int(SECTOR))) & ~bits_below(greatest(-in_run, 0));
      sources[first_slot + k] = {u16(lanes), short(run.start + in_run)};
      sectors[first_slot + k] = Unsigned<I>(run.destination) + in_run;
    }
  }

  struct __align__(4) Source { u16 lanes; short start; } sources[CAPACITY];
  Unsigned<I> sectors[CAPACITY];
};

// The shared memory of a block. Thread t of warp w holds the items w * WARP * ITEMS + t + i * WARP.
template <class I, class W> struct __align__(16) SortTile {
  static constexpr int SIZE = SORT_TILE_BYTES / (sizeof(W) > sizeof(I) ? sizeof(W) : sizeof(I));
  static constexpr int ITEMS = SIZE / THREADS;

  union { I coords[SIZE]; W values[SIZE]; Tally tallies[THREADS / WARP][DIGITS]; u16 marks[SIZE]; };
  Slots<I, SIZE> slots;

  // Finds each key's place in the sorted tile, and returns this thread's run as if no tile came
  // before. It tells later tiles the run's length.
  DEVICE Run<I> rank(const Digit& digit, const I (&keys)[ITEMS], u32 (&places)[ITEMS]) {
    Tally* const mine = tallies[warp_id()];
#pragma unroll
    for (int k = 0; k < DIGITS; k += WARP) mine[k + lane_id()] = {};
    const bool used = threadIdx.x <= digit.mask();
    const u64 in_array = used ? digit.counts[threadIdx.x] : 0;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) places[i] = count_in_order(mine, digit.of(keys[i]));
    __syncthreads();

    u32 before[THREADS / WARP], length = 0;
#pragma unroll
    for (int warp = 0; warp < THREADS / WARP; warp++) {
      before[warp] = length;
      length += tallies[warp][threadIdx.x].count;
    }
    if (used) digit.chain.publish(link(), length, false);
    // One scan serves the tile's counts, in the low bits, and the whole array's above them.
    const u64 both = in_array << 16 | length, through = warp_scan(both);
    const u64 starts = scan_warps<THREADS / WARP>(through).before + through - both;
#pragma unroll
    for (int warp = 0; warp < THREADS / WARP; warp++) tallies[warp][threadIdx.x].count = u16(starts) + before[warp];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) places[i] += mine[digit.of(keys[i])].count;
    return {I(starts >> 16), u16(starts), int(length)};
  }

  // Moves this thread's run past those of earlier tiles.
  DEVICE void look_back(const Digit& digit, Run<I>& run) const {
    if (threadIdx.x > digit.mask()) return;
    const i64 before = digit_look_back(digit.chain, link());
    digit.chain.publish(link(), before + run.length, true);
    run.destination += I(before);
  }

 private:
  static DEVICE i64 link() { return i64(blockIdx.x) * DIGITS + threadIdx.x; }
};
