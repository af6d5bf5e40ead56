// idmap.cuh: maps from a column id to its place in the user's list of columns.
//
// Most entries are only tested, not kept, so both maps answer that from a bit set, which
// stays in cache where their tables would not. A repeated id maps to one of its places.
#pragma once
#include "base.cuh"

// The top 64 - shift bits of a multiplicative hash.
template <class I> DEVICE Unsigned<I> hash(I id, i64 shift) {
  if constexpr (sizeof(I) == 4) return u32(id) * 0x9e3779b1u >> (int(shift) - 32);
  else return u64(id) * 0x9e3779b97f4a7c15ull >> int(shift);
}

// A bit for each id; or, if hashed, a smaller set with false positives. It starts as zeros.
template <class I, bool HASHED> struct BitSet {
  u32* words;
  i64 word_count, shift;

  DEVICE Unsigned<I> bit(I id) const { return HASHED ? hash(id, shift) : id; }
  DEVICE bool test(const u32* copy, I id) const { return copy[bit(id) / 32] >> bit(id) % 32 & 1; }
  // Reports whether the bit was set already.
  DEVICE bool add(I id) const { return atomicOr(&words[bit(id) / 32], 1u << bit(id) % 32) >> bit(id) % 32 & 1; }
};

// A table over all ids. Only the places of ids in the set are ever written or read.
template <class I> struct DenseMap {
  BitSet<I, false> set;
  I* places;

  // Reports whether id was in the map already.
  DEVICE bool add(I id, I place) const {
    places[id] = place;
    return set.add(id);
  }
  DEVICE bool contains(const u32* words, I id) const { return set.test(words, id); }
  DEVICE I find(I id) const { return places[id]; }
};

// A DenseMap of ascending ids, in which a place is the number of ids before it. At a sixteenth
// of the table's size, it stays in L2 long after the table has left.
template <class I> struct RankMap {
  struct __align__(2 * sizeof(I)) Word { Unsigned<I> bits; I before; };  // before is defined if a bit is set

  Word* words;

  DEVICE I find(I id) const {
    const Word word = words[Unsigned<I>(id) / 32];
    return word.before + __popc(u32(word.bits) & bits_below(Unsigned<I>(id) % 32));
  }
};

// A hash table with linear probing, at most half full. It starts as zeros. Its set is exact
// only where that takes no more room than the hashed one.
template <class I, bool HASHED> struct SparseMap {
  typedef Unsigned<I> U;
  struct __align__(2 * sizeof(I)) Slot { U key; I place; };  // the key is the id plus one

  BitSet<I, HASHED> set;
  Slot* slots;
  i64 shift;

  DEVICE U next(U at) const { return (at + 1) & U(~0ull >> shift); }
  DEVICE bool add(I id, I place) const {
    set.add(id);
    for (U at = hash(id, shift);; at = next(at)) {
      const U key = atomicCAS(&slots[at].key, U(0), U(id) + 1);
      if (key == 0) slots[at].place = place;
      if (key == 0 || key == U(id) + 1) return key != 0;
    }
  }
  DEVICE bool contains(const u32* words, I id) const { return set.test(words, id) && (!HASHED || find(id) >= 0); }
  DEVICE I find(I id) const {
    for (U at = hash(id, shift);; at = next(at)) {
      const Slot slot = slots[at];
      if (slot.key == U(id) + 1) return slot.place;
      if (slot.key == 0) return -1;
    }
  }
};
