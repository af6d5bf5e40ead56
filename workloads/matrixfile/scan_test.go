package matrixfile

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

// checkScanners holds whatever the fast path accepts against package strconv,
// and reports whether it took word for a float.
func checkScanners(t *testing.T, word string) bool {
	text := []byte(word + padding)
	if got, end, ok := scanInteger(text, 0); ok {
		if want, err := strconv.ParseInt(word[:end], 10, 64); err != nil || int64(got) != want {
			t.Fatalf("%q scans as the integer %d, want %d, %v", word, int64(got), want, err)
		}
	}
	got, end, ok := powersOfTen().scanFloat(text, 0)
	if ok {
		if want, err := parseFloat(word[:end]); err != nil || got != math.Float64bits(want) {
			t.Fatalf("%q scans as %v, want %v, %v", word, math.Float64frombits(got), want, err)
		}
	}
	return ok && end == len(word)
}

func TestFloatsAreCorrectlyRounded(t *testing.T) {
	const trials = 100000
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		x := math.Float64frombits(random.Uint64N(math.Float64bits(math.MaxFloat64)))
		if random.IntN(2) == 0 {
			x = random.NormFloat64()
		}
		if checkScanners(t, strconv.FormatFloat(x, 'g', random.IntN(28)-1, 64)) {
			accepted++
		}
		checkScanners(t, strconv.FormatInt(int64(random.Uint64())>>random.IntN(64), 10))

		// Halfway between neighbours is where rounding is hardest.
		halfway := new(big.Float).SetPrec(60).Add(big.NewFloat(x), big.NewFloat(math.Nextafter(x, 0)))
		checkScanners(t, halfway.SetMantExp(halfway, -1).Text('e', 15+random.IntN(10)))
	}
	if accepted < trials*9/10 {
		t.Errorf("the fast path took only %d of %d numbers", accepted, trials)
	}
}

func FuzzScanners(f *testing.F) {
	for _, word := range []string{
		"-0", "1.5D+3", ".5", "5.", "9007199254740993", "9999999999999999999e289", "1e-307", "4.9e-324",
		"0.00000000000000000000000012345", "9007199254740993.00000000000000001", "18446744073709551616",
	} {
		f.Add(word)
	}
	f.Fuzz(func(t *testing.T, word string) { checkScanners(t, word) })
}
