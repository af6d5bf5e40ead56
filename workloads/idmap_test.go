package workloads

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
	"github.com/sparsetrace/sparsetrace/otf2"
)

func needOTF2(t testing.TB) {
	if _, _, err := otf2.Library(); err != nil {
		testneed.Missing(t, "otf2", err)
	}
}

func TestIDMapWorkloads(t *testing.T) {
	needOTF2(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	for _, w := range idMapWorkloads() {
		for _, variant := range w.Variants {
			dense, denseErr := exercise(w, &harness.Env{Variant: variant})
			sparse, sparseErr := exercise(w, &harness.Env{Variant: variant, SparseMap: true})
			if err := errors.Join(denseErr, sparseErr); err != nil || dense.Entries != sparse.Entries {
				t.Fatalf("%s, %s: %+v, %+v, %v", w.Name, variant, dense, sparse, err)
			}
			if w.Name != emptyCall && (sparse.TableBytes < dense.TableBytes) == strings.Contains(variant, "all mapped") {
				t.Errorf("%s, %s: the dense table has %d bytes and the sparse one %d", w.Name, variant, dense.TableBytes, sparse.TableBytes)
			}
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
}

func BenchmarkIDMap(b *testing.B) {
	needOTF2(b)
	for _, w := range idMapWorkloads() {
		for _, variant := range w.Variants {
			b.Run(w.Name+"/"+variant, func(b *testing.B) {
				op, err := w.Prepare(&harness.Env{Variant: variant, SparseMap: true})
				if err != nil {
					b.Fatal(err)
				}
				defer op.Close()
				for b.Loop() {
					if err = op.Run(); err == nil && op.Reset != nil {
						err = op.Reset()
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
