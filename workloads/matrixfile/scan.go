package matrixfile

import (
	"encoding/binary"
	"math/big"
	"math/bits"
	"sync"
)

// The scanners here are the fast path for plainly spelled numbers. They read
// from text[at:], which must end with padding, and return where they stopped.
// What they decline goes to the parsers in number.go, which decide what is valid.

// maxDigits is how many decimal digits always fit in a uint64.
const maxDigits = 19

var tens = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// scanDigits appends the digits at text[at:] to n, eight at a time.
// The result wraps around past maxDigits.
func scanDigits(text []byte, at int, n uint64) (_ uint64, end int) {
	const ones = 0x0101010101010101
	for {
		word := binary.LittleEndian.Uint64(text[at:]) ^ '0'*ones
		count := bits.TrailingZeros64((word+0x76*ones|word)&(0x80*ones)) / 8 // bytes up to the first above 9
		word <<= uint(64 - 8*count)
		word = (word * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
		word = (word * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
		n = n*tens[count&15] + word*(10000<<32+1)>>32
		if count < 8 {
			return n, at + count
		}
		at += 8
	}
}

func skipBlanks(text []byte, at int) int {
	for isBlank(text[at]) {
		at++
	}
	return at
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// scanMinus passes a minus sign without a branch, since signs come at random.
func scanMinus(text []byte, at int) (negative uint64, end int) {
	if text[at] == '-' {
		negative = 1
	}
	return negative, at + int(negative)
}

// scanInteger returns the bits of an int64.
func scanInteger(text []byte, at int) (value uint64, end int, ok bool) {
	negative, at := scanMinus(text, at)
	value, end = scanDigits(text, at, 0)
	return value ^ -negative + negative, end, end > at && end-at < maxDigits
}

// scanFloat returns the bits of a float64, correctly rounded.
func (p *powerTable) scanFloat(text []byte, at int) (value uint64, end int, ok bool) {
	negative, start := scanMinus(text, at)
	var mantissa uint64
	if digit := text[start] - '0'; digit <= 9 && text[start+1] == '.' {
		mantissa, end = uint64(digit), start+1
	} else {
		mantissa, end = scanDigits(text, start, 0)
	}
	digits, exponent := end-start, 0
	if text[end] == '.' {
		fraction := end + 1
		mantissa, end = scanDigits(text, fraction, mantissa)
		digits, exponent = digits+end-fraction, fraction-end
	}
	if digits == 0 {
		return 0, end, false
	}
	dropped := 0
	if digits > maxDigits {
		mantissa, dropped = leadingDigits(text[start:end])
		exponent += dropped
	}
	if letter := text[end] | 0x20; letter == 'e' || letter == 'd' {
		minus, first := scanMinus(text, end+1)
		if text[end+1] == '+' {
			first++
		}
		var written uint64
		if written, end = scanDigits(text, first, 0); end == first || end-first > 4 {
			return 0, end, false
		}
		exponent += int(written ^ -minus + minus)
	}
	value, ok = p.round(mantissa, exponent)
	if dropped > 0 { // the number lies between two mantissas, which must agree
		above, certain := p.round(mantissa+1, exponent)
		ok = ok && certain && above == value
	}
	return value | negative<<63, end, ok
}

// leadingDigits returns the first maxDigits significant digits of a decimal
// fraction, and how many follow them.
func leadingDigits(decimal []byte) (mantissa uint64, dropped int) {
	for _, c := range decimal {
		switch {
		case c == '.':
		case mantissa < 1e18:
			mantissa = mantissa*10 + uint64(c-'0')
		default:
			dropped++
		}
	}
	return mantissa, dropped
}

// Between these powers of ten, every mantissa gives a normal float64.
const (
	minPower = -307
	maxPower = 308 - maxDigits
)

// A powerTable holds each power of ten as (top + a fraction) * 2^shift, where
// top has its highest bit set.
type powerTable [maxPower - minPower + 1]struct {
	top   uint64
	shift int
}

var powersOfTen = sync.OnceValue(func() *powerTable {
	const scale = 1100 // bits that leave over 64 of the least power
	var table powerTable
	var top big.Int
	ten := big.NewInt(10)
	scaled := new(big.Int).Lsh(big.NewInt(1), scale)
	scaled.Mul(scaled, new(big.Int).Exp(ten, big.NewInt(maxPower), nil))
	for i := len(table) - 1; i >= 0; i-- {
		excess := scaled.BitLen() - 64
		table[i].top, table[i].shift = top.Rsh(scaled, uint(excess)).Uint64(), excess-scale
		scaled.Quo(scaled, ten)
	}
	return &table
})

// round returns the bits of the float64 nearest mantissa * 10^exponent, by the
// first step of Eisel and Lemire's method. The table's dropped fraction can add
// at most one to the product's high word, so the rounding is certain unless the
// bits below the float's are within one of a half. It declines those.
func (p *powerTable) round(mantissa uint64, exponent int) (value uint64, ok bool) {
	if mantissa == 0 || exponent < minPower || exponent > maxPower {
		return 0, mantissa == 0
	}
	power := p[exponent-minPower]
	zeros := bits.LeadingZeros64(mantissa)
	high, _ := bits.Mul64(mantissa<<(zeros&63), power.top)
	dropped := 10 + high>>63 // leaves 53 bits
	half := uint64(1) << (dropped - 1)
	if high&(2*half-1)-(half-1) <= 1 {
		return 0, false
	}
	// The significand's leading one, and any carry from rounding, add to the exponent.
	const bias = 1023 + 52 - 1
	biased := power.shift + 64 - zeros + int(dropped) + bias
	return uint64(biased)<<52 + (high>>(dropped-1)+1)>>1, true
}
