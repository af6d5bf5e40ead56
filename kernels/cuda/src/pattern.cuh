// pattern.cuh: search a row of a canonical CSR matrix.
//
// The lanes of a warp search different rows, so each probe is a memory access of its own, and
// their number is the cost. A probe therefore reads 16 bytes, and the first few go where evenly
// spread columns would be. The rest bisect, which bounds the cost of bad guesses.
#pragma once
#include "base.cuh"

template <class I> struct Pattern {
  const I *offsets, *indices;
  i64 cols, entries;

  struct Slot { I position; bool stored; };

  // Where the cell is, or where it would be inserted.
  DEVICE Slot locate(i64 row, I col) const { return search(offsets[row], offsets[row + 1], col); }

  DEVICE Slot search(I begin, I end, I col) const {
    I low = 0, high = I(cols);  // the columns of [begin, end) lie in [low, high)
    for (int guesses = 4; begin < end; guesses--) {
      const float share = guesses > 0 ? float(col - low) / float(high - low) : 0.5f;
      const I first = (begin + I(least<i64>(i64(share * float(end - begin)), end - begin - 1))) & -WIDTH;
      const Group group = load(first);
#pragma unroll
      for (int i = 0; i < WIDTH; i++) {
        if (first + i < begin || first + i >= end) continue;
        const I found = group.cols[i];
        if (found == col) return {I(first + i), true};
        if (found < col) begin = first + i + 1, low = found + 1;
        else end = first + i, high = found;
      }
    }
    return {begin, false};
  }

 private:
  static constexpr int WIDTH = 16 / sizeof(I);
  struct __align__(16) Group { I cols[WIDTH]; };

  DEVICE Group load(I first) const {
    if (first <= I(entries) - WIDTH) return *reinterpret_cast<const Group*>(indices + first);
    Group last;
#pragma unroll
    for (int i = 0; i < WIDTH; i++) last.cols[i] = indices[least<i64>(first + i, entries - 1)];
    return last;
  }
};
