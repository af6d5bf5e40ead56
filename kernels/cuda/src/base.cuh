// base.cuh: types and searches that every kernel shares.
//
// A kernel is a primitive (transform, scan, expand, mark, emit, sort_pass) applied to a
// small operation. It takes one struct whose fields are all 8 bytes wide, which the Go side
// fills in the order of their declaration. Type parameters: I is the index type, T the value
// type, and W an opaque word of T's size, for kernels that only move values.
#pragma once

#define DEVICE __device__ __forceinline__

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;
struct __align__(16) u128 { u64 low, high; };

template <class F> struct __align__(2 * sizeof(F)) Complex { F re, im; };

template <class I> struct UnsignedOf { typedef u32 type; };
template <> struct UnsignedOf<i64> { typedef u64 type; };
template <class I> using Unsigned = typename UnsignedOf<I>::type;

constexpr int WARP = 32;
constexpr u32 ALL_LANES = 0xffffffffu;

DEVICE int lane_id() { return threadIdx.x % WARP; }
DEVICE int warp_id() { return threadIdx.x / WARP; }
DEVICE u32 bits_below(int bit) { return (1u << bit) - 1; }
template <class T> DEVICE T least(T a, T b) { return b < a ? b : a; }
template <class T> DEVICE T greatest(T a, T b) { return a < b ? b : a; }

// Reads an index without keeping it in L1, which is left to the tables it is looked up in.
template <class I> DEVICE I load_once(const I* address) {
#if __CUDA_ARCH__ >= 700
  I value;
  if constexpr (sizeof(I) == 4)
    asm("ld.global.nc.L1::no_allocate.b32 %0, [%1];" : "=r"(value) : "l"(address));
  else
    asm("ld.global.nc.L1::no_allocate.b64 %0, [%1];" : "=l"(value) : "l"(address));
  return value;
#else
  return *address;
#endif
}

// One value of any type, passed by value.
struct Scalar {
  u64 words[2];
  template <class T> DEVICE T as() const {
    union { u64 words[2]; T value; } bits = {{words[0], words[1]}};
    return bits.value;
  }
};

// Positions on an axis: the user's array of either width, or else a range.
struct IDs {
  const void* array;
  i64 wide, start, step, extent;
  i64* fault;  // in host memory: the bad id, and the extent with its top bit set

  // A bad id is reported and read as 0, so that the kernel stays in bounds.
  DEVICE i64 operator[](i64 k) const {
    if (!array) return start + k * step;
    const i64 id = wide ? static_cast<const i64*>(array)[k] : static_cast<const int*>(array)[k];
    if (id >= -extent && id < extent) return id < 0 ? id + extent : id;
    fault[0] = id;
    fault[1] = extent | 1ull << 63;
    return 0;
  }
};

// The inverse of a range: an id's place in it, or -1.
template <class I> struct RangeMap {
  i64 start, step, count;

  DEVICE I find(I id) const {
    typedef Unsigned<I> U;
    const U distance = step > 0 ? U(id) - U(start) : U(start) - U(id);
    const U stride = U(step > 0 ? step : -step);
    if (stride == 1) return distance < U(count) ? I(distance) : I(-1);
    const U place = distance / stride;
    return place < U(count) && place * stride == distance ? I(place) : I(-1);
  }
};

// The first position in [begin, end) where below is false; below is true on a prefix.
template <class N, class Below> DEVICE N partition_point(N begin, N end, Below below) {
  while (begin < end) {
    const N middle = begin + (end - begin) / 2;
    if (below(middle)) begin = middle + 1; else end = middle;
  }
  return begin;
}

// The same, by a whole warp: 32 probes at once cut the chain of dependent loads fivefold.
template <class Below> DEVICE i64 warp_partition_point(i64 begin, i64 end, Below below) {
  while (begin < end) {
    const i64 stride = (end - begin + WARP - 1) / WARP;
    const i64 probe = begin + (lane_id() + 1) * stride - 1;
    begin += __popc(__ballot_sync(ALL_LANES, probe < end && below(probe))) * stride;
    end = least(end, begin + stride - 1);
  }
  return begin;
}

// The store half of an operation that produces one array.
template <class W> struct Output {
  W* out;
  DEVICE void store(i64 k, const W& value) const { out[k] = value; }
};

// The entries of a CSR matrix.
template <class I, class W> struct Entries {
  I* indices;
  W* values;

  struct Item { I index; W value; };
  DEVICE Item get(i64 k) const { return {indices[k], values[k]}; }
  DEVICE void put(i64 k, const Item& item) const { indices[k] = item.index; values[k] = item.value; }
};
