// probe.cu: kernels that show what the shim does, right and wrong.

using u64 = unsigned long long;
constexpr unsigned full = ~0u;

struct Params {
  u64* out;
  u64 n;
};

// Each thread writes 16 words.
__global__ void __launch_bounds__(256, 1) intrinsics(const __grid_constant__ Params p) {
  const unsigned t = threadIdx.x;
  const u64 wide = (u64(t) << 40) + t;
  u64* out = p.out + 16 * (blockIdx.x * blockDim.x + t);
  out[0] = __shfl_sync(full, wide, 35);
  out[1] = __shfl_up_sync(full, t, 3);
  out[2] = __shfl_down_sync(full, wide, 5);
  out[3] = u64(__shfl_xor_sync(full, float(t), 9));
  out[4] = __ballot_sync(full, t % 3 == 0);
  out[5] = __any_sync(full, t == 40);
  out[6] = __all_sync(full, t != 40);
  out[7] = __match_any_sync(full, wide % 4);
  out[8] = __syncthreads_or(t == 70 && blockIdx.x == 1);
  out[9] = __popc(t) + 100 * __popcll(wide);
  out[10] = __ffs(t);
  out[11] = __clz(t) + 100 * __clzll(wide);
  out[12] = __umulhi(t << 20, 3 << 20);
  out[13] = __umul64hi(wide, wide);
  out[14] = gridDim.x;
  __shared__ __align__(16) unsigned mirror[256];
  mirror[t] = t;
  __syncthreads();
  out[15] = mirror[blockDim.x - 1 - t];
}

__global__ void atomics(Params p) {
  const unsigned t = threadIdx.x;
  if (t == 0)
    for (int i = 0; i < 6; i++) atomicExch(p.out + i, i == 3 ? 1000 : 0);
  __threadfence();
  __syncthreads();
  atomicAdd(p.out, t);
  atomicOr(p.out + 1, 1ull << t % 8);
  atomicMax(p.out + 2, t);
  atomicMin(p.out + 3, t + 5);
  if (atomicCAS(reinterpret_cast<unsigned*>(p.out + 4), 0, 7) == 0) atomicAdd(p.out + 5, 1);
}

// Threads from n on leave at once; the rest count each other.
__global__ void early_exit(Params p) {
  if (threadIdx.x >= p.n) return;
  __syncthreads();
  p.out[threadIdx.x] = __popc(__ballot_sync(full, 1));
}

// Thread n reads what thread 0 writes, with no barrier.
__global__ void race(Params p) {
  __shared__ u64 value;
  if (threadIdx.x == 0) value = 1;
  if (threadIdx.x == p.n) *p.out = *static_cast<volatile u64*>(&value);
}

template <class T>
__global__ void scan(Params p) {
  __shared__ T totals[32];
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  T sum = threadIdx.x;
#pragma unroll
  for (unsigned d = 1; d < 32; d *= 2) {
    T below = __shfl_up_sync(full, sum, d);
    if (lane >= d) sum += below;
  }
  if (lane == 31) totals[warp] = sum;
  __syncthreads();
  for (unsigned w = 0; w < warp; w++) sum += totals[w];
  p.out[threadIdx.x] = sum;
}

__global__ void split_barrier(Params p) {
  if (threadIdx.x < p.n) __syncthreads();
  __syncthreads();
}

__global__ void split_collective(Params p) {
  if (threadIdx.x < p.n) __syncwarp();
  __syncthreads();
}

__global__ void partial_mask(Params) { __ballot_sync(0xffff, 1); }
__global__ void store(Params p) { *reinterpret_cast<u64*>(reinterpret_cast<char*>(p.out) + p.n) = 1; }
