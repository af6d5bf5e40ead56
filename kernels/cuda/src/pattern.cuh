// pattern.cuh: search a row of a canonical CSR matrix.
//
// The lanes of a warp search different rows, so each probe is a memory access of its own, and
// their number is the cost. A probe therefore reads 16 bytes, and the first goes where evenly
// spread columns would be. The second brackets that guess by its usual error, and the rest
// bisect, so a bad guess costs two probes.
#pragma once
#include "base.cuh"

template <class I> struct Pattern {
  const I *offsets, *indices;  // indices is readable up to a multiple of 16 bytes
  i64 cols;

  struct Slot { I position; bool stored; };

  // Where the cell is, or where it would be inserted.
  DEVICE Slot locate(i64 row, I col) const { return search(offsets[row], offsets[row + 1], col); }

  DEVICE Slot search(I begin, I end, I col) const {
    constexpr int WIDTH = 16 / sizeof(I);
    struct __align__(16) Group { I cols[WIDTH]; };
    I probe = begin + I(least<i64>(i64(float(col) / float(cols) * float(end - begin)), end - begin - 1));
    I reach = I(1) << (64 - __clzll(end - begin)) / 2 >> 2;
    while (begin < end) {
      const I first = probe & -WIDTH;
      const Group group = *reinterpret_cast<const Group*>(indices + first);
      const I was = begin;
      bool stored = false;
#pragma unroll
      for (int i = 0; i < WIDTH; i++) {
        if (first + i < was || first + i >= end) continue;
        if (group.cols[i] < col) begin = first + i + 1; else end = first + i;
        stored |= group.cols[i] == col;
      }
      if (stored) return {end, true};
      const I step = least<I>(reach, (end - begin) / 2);
      probe = begin > was ? begin + step : end - 1 - step;
      reach = end - begin;
    }
    return {begin, false};
  }
};
