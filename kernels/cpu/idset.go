package cpu

import (
	"sort"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A flagSet has a byte for each old id, which is quicker to test than a bit.
type flagSet[I index] []uint8

// newFlags returns n zeros.
func newFlags(h *host, n int) []uint8 {
	_, flags := newArray[uint8](h, tensor.Uint8, n)
	h.split(n, h.parts(n/entryBytes), func(_, from, to int) { clear(flags[from:to]) })
	return flags
}

func (flags flagSet[I]) sieve(masks []uint8, ids [][8]I) {
	masks = masks[:len(ids)]
	flag := func(id I) uint8 { return *unchecked(flags, widen(id)) } // a matrix's indices are valid
	for k := range ids {
		id := &ids[k]
		masks[k] = octet(flag(id[0]), flag(id[1]), flag(id[2]), flag(id[3]), flag(id[4]), flag(id[5]), flag(id[6]), flag(id[7]))
	}
}

// A bitSet has a bit for each old id. It stays in cache long after flags have left.
type bitSet[I index] []uint64

func newBitSet[I index](h *host, ids []I, ascending bool, extent int) bitSet[I] {
	words, _ := scratch[uint64](h, (extent-1)/64+1)
	parts := 1
	if ascending { // each part then has ids and words of its own
		parts = h.parts(len(words) + 2*len(ids))
	}
	h.split(len(words), parts, func(_, from, to int) {
		clear(words[from:to])
		for _, id := range ids[firstFrom(ids, 64*from):] {
			word := widen(id) >> 6
			if word >= to {
				break
			}
			words[word] |= 1 << (id & 63)
		}
	})
	return words
}

// firstFrom returns the position of the first id that is at least limit. The ids ascend, or limit is 0.
func firstFrom[I index](ids []I, limit int) int {
	return sort.Search(len(ids), func(k int) bool { return int(ids[k]) >= limit })
}

func (words bitSet[I]) sieve(masks []uint8, ids [][8]I) {
	masks = masks[:len(ids)]
	flag := func(id I) uint8 { return uint8(one(*unchecked(words, widen(id)>>6)&(1<<(id&63)) != 0)) }
	for k := range ids {
		id := &ids[k]
		masks[k] = octet(flag(id[0]), flag(id[1]), flag(id[2]), flag(id[3]), flag(id[4]), flag(id[5]), flag(id[6]), flag(id[7]))
	}
}

// hashedFlags hold few of many ids, and seem to hold some others too.
type hashedFlags[I index] struct {
	flags []uint8
	shift uint
}

// hash spreads ids over its high bits, by the golden ratio.
func hash(id int) uint64 { return uint64(id) * 0x9e3779b97f4a7c15 }

func newHashedFlags[I index](h *host, ids []I, flagBits int) *hashedFlags[I] {
	flags, shift := newFlags(h, 1<<flagBits), uint(64-flagBits)&63
	for _, id := range ids {
		flags[hash(widen(id))>>shift] = 1
	}
	return &hashedFlags[I]{flags, shift}
}

func (f *hashedFlags[I]) sieve(masks []uint8, ids [][8]I) {
	flags, shift, masks := f.flags, f.shift&63, masks[:len(ids)]
	flag := func(id I) uint8 { return *unchecked(flags, int(hash(widen(id))>>shift)) }
	for k := range ids {
		id := &ids[k]
		masks[k] = octet(flag(id[0]), flag(id[1]), flag(id[2]), flag(id[3]), flag(id[4]), flag(id[5]), flag(id[6]), flag(id[7]))
	}
}
