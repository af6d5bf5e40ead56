// cuda.h: the part of CUDA C++ that the kernels use, for a host compiler.
//
// It includes no standard header, because a test compiles it hundreds of times.

#include "fiber.h"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
// Blocks run one at a time, so one copy serves them all. These are the only variables in
// .bss, which lets the scheduler fill them with junk before each block.
#define __shared__ static

#define threadIdx (shim::Index{shim::block->current->x, shim::block->current->y, shim::block->current->z})
#define blockIdx (shim::block->index)
#define blockDim (shim::block->threads)
#define gridDim (shim::block->grid)

using size_t = decltype(sizeof 0);
constexpr int warpSize = shim::warp_size;

extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];

namespace shim {

__attribute__((section(".data"))) static Block* block;

SHIM_INLINE void stop(Stop why, Word value, Site site) {
  Fiber* self = block->current;
  self->stop = why;
  self->value = value;
  self->file = site.file;
  self->line = site.line;
  jump(self, block->current = self->next);
}

template <class T>
SHIM_INLINE void collective(unsigned mask, T value, Site site) {
  static_assert(sizeof(T) <= sizeof(Word));
  Word bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  stop(mask == ~0u ? Stop::collective : Stop::partial_mask, bits, site);
}

SHIM_INLINE unsigned lane() { return block->current->rank % warp_size; }

template <class T>
SHIM_INLINE T shuffle(unsigned mask, T value, unsigned source, Site site) {
  collective(mask, value, site);
  if (source < warp_size) __builtin_memcpy(&value, &block->values[source], sizeof value);
  return value;
}

// Operand keeps an argument from taking part in deducing T.
template <class T>
struct Operand {
  using Type = T;
};

template <class T>
SHIM_INLINE T exchange(T* at, T value) {
  T old = *at;
  *at = value;
  return old;
}

template <class... Params>
constexpr Word param_bytes(void (*)(Params...)) {
  return (0 + ... + sizeof(Params));
}

// call fetches the kernel's arguments one at a time, and then runs it.
template <auto kernel, class... Params, class... Fetched>
SHIM_INLINE void call(void (*)(Params...), const Fetched&... fetched);

template <auto kernel, class Next, class... Rest, class... Fetched>
SHIM_INLINE void fetch(void (*)(Next, Rest...), const Fetched&... fetched) {
  const Next& next = *static_cast<const Next*>(block->params[sizeof...(Fetched)]);
  call<kernel>(static_cast<void (*)(Rest...)>(nullptr), fetched..., next);
}

template <auto kernel, class... Params, class... Fetched>
SHIM_INLINE void call(void (*left)(Params...), const Fetched&... fetched) {
  if constexpr (sizeof...(Params) == 0) kernel(fetched...);
  else fetch<kernel>(left, fetched...);
}

template <auto kernel>
void thread() {
  call<kernel>(kernel);
  stop(Stop::exit, 0, {nullptr, 0});
}

template <auto kernel>
Kernel describe() {
  return {param_bytes(kernel), thread<kernel>, &block, __bss_start, _end};
}

}  // namespace shim

SHIM_INLINE int __syncthreads_or(int predicate, shim::Site site = {}) {
  shim::stop(shim::Stop::barrier, predicate != 0, site);
  return shim::block->any;
}
SHIM_INLINE void __syncthreads(shim::Site site = {}) { __syncthreads_or(0, site); }
SHIM_INLINE void __syncwarp(unsigned mask = ~0u, shim::Site site = {}) { shim::collective(mask, 0, site); }
SHIM_INLINE void __threadfence() { asm volatile("" ::: "memory"); }

template <class T>
SHIM_INLINE T __shfl_sync(unsigned mask, T value, int lane, shim::Site site = {}) {
  return shim::shuffle(mask, value, unsigned(lane) % shim::warp_size, site);
}
template <class T>
SHIM_INLINE T __shfl_up_sync(unsigned mask, T value, unsigned delta, shim::Site site = {}) {
  return shim::shuffle(mask, value, shim::lane() - delta % shim::warp_size, site);
}
template <class T>
SHIM_INLINE T __shfl_down_sync(unsigned mask, T value, unsigned delta, shim::Site site = {}) {
  return shim::shuffle(mask, value, shim::lane() + delta % shim::warp_size, site);
}
template <class T>
SHIM_INLINE T __shfl_xor_sync(unsigned mask, T value, int bits, shim::Site site = {}) {
  return shim::shuffle(mask, value, shim::lane() ^ (unsigned(bits) % shim::warp_size), site);
}

SHIM_INLINE unsigned __ballot_sync(unsigned mask, int predicate, shim::Site site = {}) {
  shim::collective(mask, predicate, site);
  return shim::block->ballot;
}
SHIM_INLINE int __any_sync(unsigned mask, int predicate, shim::Site site = {}) {
  return __ballot_sync(mask, predicate, site) != 0;
}
SHIM_INLINE int __all_sync(unsigned mask, int predicate, shim::Site site = {}) {
  return __ballot_sync(mask, !predicate, site) == 0;
}
template <class T>
SHIM_INLINE unsigned __match_any_sync(unsigned mask, T value, shim::Site site = {}) {
  shim::collective(mask, value, site);
  const shim::Word* values = shim::block->values;
  const shim::Word mine = values[shim::lane()];
  unsigned peers = 0;
  for (unsigned i = shim::warp_size; i-- > 0;) peers = 2 * peers + (values[i] == mine);
  return peers & shim::block->live;
}

template <class T>
SHIM_INLINE T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
SHIM_INLINE T max(T a, T b) {
  return a < b ? b : a;
}
SHIM_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
SHIM_INLINE int __popcll(shim::Word x) { return __builtin_popcountll(x); }
SHIM_INLINE int __ffs(int x) { return __builtin_ffs(x); }
SHIM_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
SHIM_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
SHIM_INLINE unsigned __umulhi(unsigned a, unsigned b) { return shim::Word(a) * b >> 32; }
SHIM_INLINE shim::Word __umul64hi(shim::Word a, shim::Word b) { return static_cast<unsigned __int128>(a) * b >> 64; }

// Fibers change places only at barriers and collectives, so plain updates are atomic.
#define SHIM_ATOMIC(name, result)                                    \
  template <class T>                                                 \
  SHIM_INLINE T name(T* at, typename shim::Operand<T>::Type value) { \
    return shim::exchange<T>(at, result);                            \
  }
SHIM_ATOMIC(atomicAdd, *at + value)
SHIM_ATOMIC(atomicOr, *at | value)
SHIM_ATOMIC(atomicMax, *at < value ? value : *at)
SHIM_ATOMIC(atomicMin, value < *at ? value : *at)
SHIM_ATOMIC(atomicExch, value)

template <class T>
SHIM_INLINE T atomicCAS(T* at, typename shim::Operand<T>::Type expected, typename shim::Operand<T>::Type value) {
  return shim::exchange<T>(at, *at == expected ? value : *at);
}
