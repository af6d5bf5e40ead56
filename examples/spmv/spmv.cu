// spmv.cu: y = A*x for a CSR matrix, three ways. Every row of y is written; an empty one gets 0.
#include <cstdint>

// A thread for each row. Neighbouring threads read far apart, and a long row holds up its warp.
template <class T, class I>
__global__ void spmv_row(I rows, const I* indptr, const I* indices, const T* data, const T* x, T* y) {
  const int64_t row = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  T sum = 0;
  for (I k = indptr[row]; k < indptr[row + 1]; k++) sum += data[k] * x[indices[k]];
  y[row] = sum;
}

// A warp for each row. Reads are coalesced, but lanes idle on rows of under 32 entries.
template <class T, class I>
__global__ void spmv_warp(I rows, const I* indptr, const I* indices, const T* data, const T* x, T* y) {
  const int64_t row = (int64_t(blockIdx.x) * blockDim.x + threadIdx.x) / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows) return;
  T sum = 0;
  for (int64_t k = int64_t(indptr[row]) + lane; k < indptr[row + 1]; k += 32) sum += data[k] * x[indices[k]];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (lane == 0) y[row] = sum;
}

// Merge path treats the work as one walk of rows + nnz steps: a step either adds an entry
// or ends a row. rows_ended returns how many of the first `steps` end a row, given where
// each row ends in a numbering of the entries that starts at `first`.
template <class I>
__device__ int64_t rows_ended(int64_t steps, const I* row_end, int64_t rows, int64_t first, int64_t entries) {
  int64_t low = steps > entries ? steps - entries : 0, high = min(steps, rows);
  while (low < high) {
    const int64_t row = (low + high) / 2;
    if (row_end[row] - first + row < steps) low = row + 1;
    else high = row;
  }
  return low;
}

// An equal share of the walk for each thread, so no row is too long or too short. A block
// leaves in carry its part of the row that it stops in, for add_carries.
template <class T, class I, int BLOCK, int ITEMS>
__global__ void __launch_bounds__(BLOCK)
    spmv_merge(I rows, I nnz, const I* indptr, const I* indices, const T* data, const T* x, T* y, I* carry_row, T* carry) {
  constexpr int TILE = BLOCK * ITEMS;
  __shared__ int64_t corner[2];
  __shared__ I row_end[TILE];
  __shared__ T term[TILE], open_sum[BLOCK];
  __shared__ int open_row[BLOCK];
  const int t = threadIdx.x;

  const int64_t begin = int64_t(blockIdx.x) * TILE, end = min(begin + TILE, int64_t(rows) + nnz);
  if (t < 2) corner[t] = rows_ended(t == 0 ? begin : end, indptr + 1, rows, 0, nnz);
  __syncthreads();
  const int64_t first_row = corner[0], first_entry = begin - first_row;
  const int steps = end - begin, tile_rows = corner[1] - first_row, tile_entries = steps - tile_rows;
  for (int i = t; i < tile_rows; i += BLOCK) row_end[i] = indptr[first_row + 1 + i];
  for (int i = t; i < tile_entries; i += BLOCK) term[i] = data[first_entry + i] * x[indices[first_entry + i]];
  __syncthreads();

  // The first row that a thread ends may have been begun by earlier threads, so it waits.
  const int start = min(t * ITEMS, steps);
  const int start_row = rows_ended(start, row_end, tile_rows, first_entry, tile_entries);
  int row = start_row, entry = start - row;
  T sum = 0, waiting = 0;
  for (int step = start; step < min(start + ITEMS, steps); step++) {
    if (row == tile_rows || first_entry + entry < row_end[row]) {
      sum += term[entry++];
      continue;
    }
    if (row == start_row) waiting = sum;
    else y[first_row + row] = sum;
    sum = 0;
    row++;
  }

  // A scan of the open sums, over the threads that stop in the same row.
  open_row[t] = row;
  open_sum[t] = sum;
  __syncthreads();
  for (int distance = 1; distance < BLOCK; distance *= 2) {
    if (t >= distance && open_row[t - distance] == row) sum += open_sum[t - distance];
    __syncthreads();
    open_sum[t] = sum;
    __syncthreads();
  }
  if (row > start_row) y[first_row + start_row] = t == 0 ? waiting : waiting + open_sum[t - 1];
  if (t == BLOCK - 1) {
    carry_row[blockIdx.x] = first_row + row;
    carry[blockIdx.x] = sum;
  }
}

// The first tile to stop in a row adds the carries of all that do, so the sum is repeatable.
template <class T, class I>
__global__ void add_carries(I rows, int tiles, const I* carry_row, const T* carry, T* y) {
  const int tile = blockIdx.x * blockDim.x + threadIdx.x;
  if (tile >= tiles) return;
  const I row = carry_row[tile];
  if (row == rows || (tile > 0 && carry_row[tile - 1] == row)) return;
  T sum = 0;
  for (int k = tile; k < tiles && carry_row[k] == row; k++) sum += carry[k];
  y[row] += sum;
}
