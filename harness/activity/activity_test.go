package activity

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/sample"
)

// history returns a random pattern, and the spans and true records of following it.
func history(random *rand.Rand) (p Pattern, spans []sample.Span, records []Record) {
	launches := func(least int) (records []Record) {
		for range least + random.IntN(3) {
			records = append(records, Record{Kind: Kind(random.IntN(2)), Symbol: string(rune('a' + random.IntN(2)))})
		}
		return records
	}
	p = Pattern{launches(0), launches(1), launches(0)}
	now := int64(1000)
	play := func(step []Record, operation int) {
		for _, r := range step {
			r.Start, r.End, r.Operation = now+1, now+2+random.Int64N(50), operation
			now = r.End + 1
			records = append(records, r)
		}
	}
	spans = []sample.Span{{Repeats: 1}} // one that came before
	for range 1 + random.IntN(20) {
		play(p.Before, 0)
		span := sample.Span{Start: now, Repeats: 1 + random.IntN(2)}
		for range span.Repeats {
			play(p.Run, len(spans)+1)
		}
		span.End = now
		spans = append(spans, span)
		play(p.After, 0)
	}
	return p, spans, records
}

func TestAttributionAndAlignmentSurviveAnyClockError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		pattern, spans, truth := history(random)
		records := slices.Clone(truth)
		skew := random.Int64N(2e6) - 1e6
		for i, r := range records {
			records[i].Start, records[i].End, records[i].Operation = r.Start+skew, r.End+skew, 0
		}

		missing := random.IntN(len(records))
		for _, damaged := range [][]Record{slices.Delete(slices.Clone(records), missing, missing+1), append(slices.Clone(records), records[missing])} {
			err := pattern.Attribute(damaged, spans, 1)
			if !errors.Is(err, ErrIrregular) || slices.ContainsFunc(damaged, func(r Record) bool { return r.Operation != 0 }) {
				t.Fatalf("a record too few or too many: %v, %+v", err, damaged)
			}
		}

		if err := pattern.Attribute(records, spans, 1); err != nil {
			t.Fatal(err)
		}
		Align(records, spans, sample.Span{End: 1e9})
		for i, r := range records {
			// Each launch lies one tick inside its span, and that much error can remain.
			if off := r.Start - truth[i].Start; r.Operation != truth[i].Operation || off < -1 || off > 1 || r.End-off != truth[i].End {
				t.Fatalf("record %d is %+v, want %+v", i, r, truth[i])
			}
		}
	}
}
