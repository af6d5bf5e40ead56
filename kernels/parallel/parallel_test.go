package parallel

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
)

func TestForCoversEachIndexOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for _, n := range []int{0, 1, 7, 8, 1000} {
		visits := make([]int, n)
		For(n, 7, func(lo, hi int) {
			if lo%7 != 0 || hi != min(lo+7, n) {
				t.Errorf("n=%d: range [%d, %d)", n, lo, hi)
			}
			for i := lo; i < hi; i++ {
				visits[i]++
			}
		})
		if !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Errorf("n=%d: visits %v", n, visits)
		}
	}
}

func TestTryReturnsTheFirstError(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	laterFailed := make(chan struct{})
	err := Try(100, 1, func(lo, _ int) error {
		switch lo {
		case 10:
			<-laterFailed
		case 12:
			close(laterFailed)
		default:
			return nil
		}
		return fmt.Errorf("range %d", lo)
	})
	if fmt.Sprint(err) != "range 10" {
		t.Errorf("got %v", err)
	}
}
