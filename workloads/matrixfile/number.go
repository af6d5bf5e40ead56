package matrixfile

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// quote makes text from a file short and safe for a message.
func quote[T string | []byte](text T) string {
	const longest = 40
	if len(text) > longest {
		return strconv.Quote(string(text[:longest])) + "..."
	}
	return strconv.Quote(string(text))
}

// Fortran marks an exponent with D or Q too, and with nothing but its sign if
// it has three digits.
var fortranExponent = regexp.MustCompile(`^([-+]?[0-9.]+)(?:[dDqQ]([-+]?[0-9]+)|([-+][0-9]{3}))$`)

func parseFloat(word string) (float64, error) {
	value, err := strconv.ParseFloat(word, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		if strings.EqualFold(word, "-nan") { // as C prints it
			return math.NaN(), nil
		}
		value, err = strconv.ParseFloat(fortranExponent.ReplaceAllString(word, "${1}e$2$3"), 64)
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s is too large for float64", quote(word))
	case err != nil || strings.Contains(word, "_"):
		return 0, fmt.Errorf("%s is not a number", quote(word))
	}
	return value, nil
}

// parseInteger also takes a whole number that is written as a float, as
// numpy.savetxt and MATLAB write them, while that is exact.
func parseInteger(word string) (int64, error) {
	value, err := strconv.ParseInt(word, 10, 64)
	if err == nil {
		return value, nil
	}
	if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%s does not fit in 64 bits", quote(word))
	}
	if float, err := parseFloat(word); err == nil && float == math.Trunc(float) && math.Abs(float) < 1<<53 {
		return int64(float), nil
	}
	return 0, fmt.Errorf("%s is not an integer", quote(word))
}

// parseCounts parses a header's sizes, which have the given names.
func parseCounts(words []string, names ...string) ([]int, error) {
	if len(words) != len(names) {
		return nil, fmt.Errorf("expected %s, found %s", strings.Join(names, ", "), quote(strings.Join(words, " ")))
	}
	counts := make([]int, len(words))
	for i, word := range words {
		count, err := parseInteger(word)
		if err == nil && count < 0 {
			err = fmt.Errorf("%d is negative", count)
		}
		if err != nil {
			return nil, fmt.Errorf("number of %s: %w", names[i], err)
		}
		counts[i] = int(count)
	}
	return counts, nil
}
