package cpu

import (
	"math/bits"
	"unsafe"
)

// A record is a value and the key to sort it by.
type record[V word] struct {
	halves struct{ low, high uint32 } // so that a small value needs no padding
	value  V
}

func (r *record[V]) key() uint64       { return *(*uint64)(unsafe.Pointer(&r.halves)) }
func (r *record[V]) setKey(key uint64) { *(*uint64)(unsafe.Pointer(&r.halves)) = key }

// A keySource writes the keys of the items from a position on. It may leave
// out so many of their last bits.
type keySource func(keys []uint64, from int, ignored uint)

const (
	digitBits    = 11 // the widest digit for data in cache
	insertionMax = 24
)

// A sorter sorts records stably. It splits them by the leading bits of their
// keys into buckets that fit a core's cache, and then sorts each of those.
type sorter[V word] struct {
	*host
	runs [][]record[V] // the buckets in order; equal keys share one

	longestRun int // a longer bucket is split again
}

// sortByKey returns values with their keys, which have width bits, as runs to
// be read one after the other. Each run goes through finish once it is sorted.
// The runs last until release is called.
func sortByKey[V word](h *host, values []V, keys keySource, width int, finish func([]record[V]) []record[V]) (runs [][]record[V], release func()) {
	s, n := sorter[V]{host: h}, len(values)
	// Sorting a run from the shared cache beats splitting it, unless other threads then wait.
	s.longestRun = min(max(n/(2*partsPerThread*h.threads), 8*h.bucket), 32*h.bucket)
	records, block := scratch[record[V]](h, n)
	eachBlock := func(from, to int, ignored uint, body func(keys []uint64, from int)) {
		buffer := make([]uint64, min(blockSize, to-from))
		for ; from < to; from += blockSize {
			some := buffer[:min(blockSize, to-from)]
			keys(some, from, ignored)
			body(some, from)
		}
	}
	if n <= h.bucket/2 {
		eachBlock(0, n, 0, func(keys []uint64, from int) {
			for k, key := range keys {
				records[from+k].setKey(key)
				records[from+k].value = values[from+k]
			}
		})
		s.runs = append(s.runs, records)
	} else {
		bounds := s.partition(n, width, func(from, to int, d digit, counts []int64) {
			eachBlock(from, to, d.shift, func(keys []uint64, _ int) { countKeys(counts, keys, d) })
		}, func(from, to int, d digit, cursors []int64) {
			eachBlock(from, to, 0, func(keys []uint64, from int) { scatterKeys(records, cursors, keys, values[from:], d) })
		})
		s.collect(records, bounds)
	}

	longest, lanes := 0, min(h.lanes(16*n), len(s.runs))
	for _, run := range s.runs {
		if len(run) <= s.longestRun { // a longer one has only one key
			longest = max(longest, len(run))
		}
	}
	spare, spareBlock := scratch[record[V]](h, lanes*longest)
	defer spareBlock.Free()
	h.deal(len(s.runs), lanes, func(lane, k int) {
		sortRun(s.runs[k], spare[lane*longest:][:longest])
		s.runs[k] = finish(s.runs[k])
	})
	return s.runs, block.Free
}

// A digit is some adjacent bits of a key.
type digit struct {
	shift uint
	mask  uint64
}

func (d digit) of(key uint64) uint64 { return key >> (d.shift & 63) & d.mask }

// partition splits n items, whose keys differ only in the last width bits, by
// the first few of those, and returns the bounds of the buckets.
func (s *sorter[V]) partition(n, width int, count, scatter func(from, to int, d digit, bins []int64)) []int64 {
	lanes := s.lanes(4 * n)
	size := min(width, s.fanOut(n, lanes))
	d, bounds := digit{uint(width - size), 1<<size - 1}, make([]int64, 1<<size+1)
	onShare := func(body func(from, to int, d digit, bins []int64)) func(int, []int64) {
		return func(lane int, bins []int64) {
			from, to := share(n, lanes, lane)
			body(from, to, d, bins)
		}
	}
	distribute(s.host, bounds, 0, lanes, onShare(count), onShare(scatter))
	return bounds
}

// collect adds buckets to the runs.
func (s *sorter[V]) collect(records []record[V], bounds []int64) {
	for b := range len(bounds) - 1 {
		if bucket := records[bounds[b]:bounds[b+1]]; len(bucket) > s.longestRun {
			s.subdivide(bucket)
		} else if len(bucket) > 0 {
			s.runs = append(s.runs, bucket)
		}
	}
}

// subdivide adds a bucket that is too long for one core to the runs.
func (s *sorter[V]) subdivide(bucket []record[V]) {
	parts := s.parts(len(bucket))
	old, block := scratch[record[V]](s.host, len(bucket))
	defer block.Free()
	varying, all := make([]uint64, parts), uint64(0)
	s.split(len(bucket), parts, func(part, from, to int) {
		copy(old[from:to], bucket[from:])
		varying[part], _ = survey(bucket[max(from-1, 0):to])
	})
	for _, some := range varying {
		all |= some
	}
	if all == 0 {
		s.runs = append(s.runs, bucket)
		return
	}
	bounds := s.partition(len(bucket), bits.Len64(all), func(from, to int, d digit, counts []int64) {
		countRecords(counts, old[from:to], d)
	}, func(from, to int, d digit, cursors []int64) {
		scatterRecords(bucket, cursors, old[from:to], d)
	})
	block.Free() // before the copies of deeper levels pile up
	s.collect(bucket, bounds)
}

// survey returns the bits in which keys differ, and whether they are in order.
//
//go:noinline
func survey[V word](records []record[V]) (varying uint64, sorted bool) {
	descents := 0
	for k := 1; k < len(records); k++ {
		previous, key := records[k-1].key(), records[k].key()
		varying |= previous ^ key
		descents += one(key < previous)
	}
	return varying, descents == 0
}

// sortRun sorts records on one thread.
//
// Two digits have so many more values than a run has records that they settle the
// place of most, however long the keys are. The few ties are then put in order.
func sortRun[V word](records, spare []record[V]) {
	if len(records) <= insertionMax {
		insertionSort(records)
		return
	}
	varying, sorted := survey(records)
	if sorted {
		return
	}
	size := min(digitBits, bits.Len(uint(len(records))))
	if span := bits.Len64(varying) - bits.TrailingZeros64(varying); span > size {
		size = min(size, (span+1)/2)
	}
	high, varying := leadingDigit(varying, size)
	low, varying := leadingDigit(varying, size)
	var tables [2][1 << digitBits]int32
	highs, lows := tables[0][:high.mask+1], tables[1][:low.mask+1]
	spare = spare[:len(records)]
	if low.mask == 0 {
		countRecords(highs, records, high)
		copy(spare, records)
	} else {
		countTwoDigits(&tables, records, high, low)
		startsOf(lows, 0)
		scatterRecords(spare, lows, records, low)
	}
	startsOf(highs, 0)
	scatterRecords(records, highs, spare, high)
	if varying != 0 {
		sortTies(records, spare, low.shift)
	}
}

// leadingDigit takes a digit of at most size bits from the top of the varying bits.
func leadingDigit(varying uint64, size int) (d digit, rest uint64) {
	if varying == 0 {
		return digit{}, 0
	}
	top := bits.Len64(varying)
	shift := max(top-size, bits.TrailingZeros64(varying))
	return digit{uint(shift), 1<<(top-shift) - 1}, varying & (1<<shift - 1)
}

// sortTies sorts records that are in order but for so many last bits of their keys.
func sortTies[V word](records, spare []record[V], unsorted uint) {
	for k := nextDescent(records, 1); k < len(records); k = nextDescent(records, k) {
		from, prefix := k-1, records[k].key()>>unsorted
		for from > 0 && records[from-1].key()>>unsorted == prefix {
			from--
		}
		for k < len(records) && records[k].key()>>unsorted == prefix {
			k++
		}
		sortRun(records[from:k], spare)
	}
}

// nextDescent returns the first position from k on whose key is below the one before, or the end.
//
//go:noinline
func nextDescent[V word](records []record[V], k int) int {
	for k < len(records) && unchecked(records, k-1).key() <= unchecked(records, k).key() {
		k++
	}
	return k
}

func insertionSort[V word](records []record[V]) {
	for k, r := range records {
		for ; k > 0 && records[k-1].key() > r.key(); k-- {
			records[k] = records[k-1]
		}
		records[k] = r
	}
}

//go:noinline
func countTwoDigits[V word](counts *[2][1 << digitBits]int32, records []record[V], high, low digit) {
	const mask = 1<<digitBits - 1 // spares the bounds checks
	for k := range records {
		key := records[k].key()
		counts[0][high.of(key)&mask]++
		counts[1][low.of(key)&mask]++
	}
}

//go:noinline
func countKeys(counts []int64, keys []uint64, d digit) {
	for _, key := range keys {
		counts[d.of(key)]++
	}
}

//go:noinline
func scatterKeys[V word](dst []record[V], cursors []int64, keys []uint64, values []V, d digit) {
	values = values[:len(keys)]
	for k, key := range keys {
		cursor := &cursors[d.of(key)]
		r := &dst[*cursor]
		*cursor++
		r.setKey(key)
		r.value = values[k]
	}
}

//go:noinline
func countRecords[I index, V word](counts []I, records []record[V], d digit) {
	for k := range records {
		counts[d.of(records[k].key())]++
	}
}

//go:noinline
func scatterRecords[I index, V word](dst []record[V], cursors []I, src []record[V], d digit) {
	for k := range src {
		key := src[k].key()
		cursor := &cursors[d.of(key)]
		r := &dst[*cursor]
		*cursor++
		r.setKey(key)
		r.value = src[k].value
	}
}
