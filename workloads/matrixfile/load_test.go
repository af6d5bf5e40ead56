package matrixfile

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/generate"
)

const (
	banner      = "%%MatrixMarket matrix "
	realGeneral = banner + "coordinate real general\n"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t testing.TB, file, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return file
}

func gzipped(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(content)))
	must(0, w.Close())
	return b.String()
}

func withoutEnd(content string) string { return content[:len(content)-3] }

// tarred takes names and contents in turn.
func tarred(members ...string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for member := range slices.Chunk(members, 2) {
		must(0, w.WriteHeader(&tar.Header{Name: member[0], Size: int64(len(member[1]))}))
		must(w.Write([]byte(member[1])))
	}
	must(0, w.Close())
	return gzipped(b.String())
}

func npyFile(descr string, shape []int, data string) string {
	var b bytes.Buffer
	must(0, npyArray{descr, shape, [][]byte{[]byte(data)}}.write(&b))
	return b.String()
}

func describe(m tensor.Sparse, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(m.Format, m.Shape, cellsOf(m), m.Values.DType())
}

func withChunkSize(size int, run func()) {
	defer func(old int) { chunkSize = old }(chunkSize)
	chunkSize = size
	run()
}

// A sample is a file and the start of what loading it gives.
type sample struct{ name, content, want string }

const oneEntry = "coo [2 3] map[[1 2 0 0]:(150+0i)] float64"

var soundSamples = []sample{
	{"a.mtx", realGeneral + "2 3 1\n2 3 150", oneEntry},
	{"a.txt", "\ufeff%%MATRIXMARKET Matrix Coordinate DOUBLE General\r\n\r\n% c\r\n2\t3\t1\r\n\r\n \t2\t3\t1.5D+02 \r\n\r\n% end", oneEntry},
	{"a.mtx", realGeneral + "2 3 1 % sizes\n+2 3.0e0 +15.q1 % entry\n", oneEntry},
	{"a.mtx", "\xff\xfe" + strings.Join(strings.Split(realGeneral+"2 3 1\n2 3 150\n", ""), "\x00") + "\x00", oneEntry},
	{"a.MTX.GZ", gzipped(realGeneral+"2 3 1\n") + gzipped("2 3 150\n"), oneEntry},
	{"a.mtx.gz", realGeneral + "2 3 1\n2 3 150\n", oneEntry},
	{"renamed.tgz", tarred("a/a_b.mtx", "junk", "a/a.mtx", realGeneral+"2 3 1\n2 3 150\n"), oneEntry},
	{"a.tns", "# c\n\n2 3 100\n2.0 3 50", oneEntry},
	{"a.npy", npyFile(">i2", []int{1, 2}, "\x00\x00\x01\x02"), "coo [1 2] map[[0 1 0 0]:(258+0i)] int16"},
	{"a.smtx", "2, 3, 2\r\n0 0 2 \r\n2 0\r\n", "csr [2 3] map[[1 0 0 0]:(1+0i) [1 2 0 0]:(1+0i)] float64"},
	{"a.tns", "1 1\n5000000000 2\n", "coo [5000000000] map[[0 0 0 0]:(1+0i) [4999999999 0 0 0]:(2+0i)]"},
	{"a.mtx", realGeneral + "1 3 3\n1 1 0.1-100\n1 2 -Inf\n1 3 -nan\n", "coo [1 3] map[[0 0 0 0]:(1e-101+0i) [0 1 0 0]:(-Inf+0i) [0 2 0 0]:(NaN+0i)]"},
	{"a.mtx", realGeneral + "0 0 0\n", "coo [0 0] map[] float64"},
	{"a.mtx", banner + "coordinate pattern skew-symmetric\n2 2 1\n2 1\n", "coo [2 2] map[[0 1 0 0]:(-1+0i) [1 0 0 0]:(1+0i)] float64"},
	{"a.mtx", banner + "coordinate unsigned-integer general\n1 1 1\n1 1 18446744073709551615\n", "coo [1 1] map[[0 0 0 0]:(1.8446744073709552e+19+0i)] uint64"},
	{"a.mtx", banner + "array complex hermitian\n2 2\n0 0\n0 2\n3 0\n", "coo [2 2] map[[0 1 0 0]:(0-2i) [1 0 0 0]:(0+2i) [1 1 0 0]:(3+0i)]"},
	{"a.mtx", banner + "array real general\n2 3\n0\n-0\n0\n0\n0\n150\n", oneEntry},
	{"a.mtx", "%%MatrixMarket vector coordinate integer general\n3 1\n2 -7\n", "coo [3 1] map[[1 0 0 0]:(-7+0i)] int64"},
	{"a.mtx", "%%MatrixMarket vector array integer general\n2\n0\n7\n", "coo [2 1] map[[1 0 0 0]:(7+0i)] int64"},
}

var faultySamples = []sample{
	{"a.mtx", "", "load a.mtx: the file is empty"},
	{"a.csv", "1,2\x1b,3\n", `load a.csv:1: expected %%MatrixMarket, found "1,2\x1b,3"`},
	{"a.mtx", banner + "coordinate quaternion general\n", `load a.mtx:1: the field is "quaternion"`},
	{"a.mtx", realGeneral + "% c\n", "load a.mtx:3: the file is cut short"},
	{"a.mtx", realGeneral + "2 3\n", `load a.mtx:2: expected rows, columns, entries, found "2 3"`},
	{"a.mtx", realGeneral + "2 -3 0\n", "load a.mtx:2: number of columns: -3 is negative"},
	{"a.mtx", realGeneral + "2 3 1000\n1 1 1\n", "load a.mtx:2: the header promises 1000 entries, more than the file can hold"},
	{"a.mtx", realGeneral + "2 3 3\n1 1 1\n\n2 2 2\n", "load a.mtx:5: the file ends after 2 of the 3 entries that line 2 promises"},
	{"a.mtx", realGeneral + "2 3 1\n1 1 1\n\n2 2 2\n2 2 2\n", "load a.mtx:5: there are more entries than the 1 that line 2 promises"},
	{"a.mtx", realGeneral + "2 3 3\n1 1 1\n2 4 2\n9 9 9\n", "load a.mtx:4: column 4 is outside 1..3"},
	{"a.mtx", realGeneral + "2 3 1\n0 1 1\n", "load a.mtx:3: row 0 is out of range; this format counts from 1"},
	{"a.mtx", realGeneral + "2 3 1\n18446744073709551617 1 1\n", `load a.mtx:3: row "18446744073709551617" does not fit`},
	{"a.mtx", realGeneral + "2 3 1\n1 1.5\n", `load a.mtx:3: "1 1.5" has 2 fields, not 3`},
	{"a.mtx", realGeneral + "2 3 1\n1 1 1 2\n", `load a.mtx:3: "1 1 1 2" has 4 fields, not 3`},
	{"a.mtx", realGeneral + "2 3 1\n1 1 1,5\n", `load a.mtx:3: value "1,5" is not a number`},
	{"a.mtx", realGeneral + "2 3 1\n1 1 15%\n", `load a.mtx:3: value "15%" is not a number`},
	{"a.mtx", realGeneral + "2 3 1\n1 1 1e999\n", `load a.mtx:3: value "1e999" is too large for float64`},
	{"a.mtx", banner + "coordinate integer general\n2 3 1\n1 1 1.5\n", `load a.mtx:3: value "1.5" is not an integer`},
	{"a.mtx", banner + "coordinate real symmetric\n2 3 0\n", "load a.mtx:2: a matrix with symmetry must be square"},
	{"a.mtx", banner + "array integer skew-symmetric\n3 3\n1\n-9223372036854775808\n1\n", "load a.mtx:4: the negative of"},
	{"a.mtx", banner + "array real general\n4000000000 4000000000\n", "load a.mtx:2: the array has more than 2^63 cells"},
	{"a.mtx.gz", withoutEnd(gzipped(realGeneral + "2 3 1\n2 3 150\n")), "load a.mtx.gz:4: the file is cut short"},
	{"a.tar.gz", tarred("a/a.mat", ""), "load a.tar.gz: the archive has no member a/a.mtx"},
	{"a.tar.gz", tarred("a/a.mtx", realGeneral+"1 1 1\n2 1 1\n"), `load a.tar.gz("a/a.mtx"):3: row 2 is outside 1..1`},
	{"a.tns", "# c\n", "load a.tns: the file has no entries"},
	{"a.tns", "# c\n1 1 1\n\n1 1\n", `load a.tns:4: "1 1" has 2 fields, not 3`},
	{"a.tns", "1 1 1\r2 2 2\r", "load a.tns:1: a carriage return is inside the line"},
	{"a.tns", "# c\r1 1 1\r2 2 2\n3 3 3\n", "load a.tns:1: a carriage return is inside the line"},
	{"a.tns", "1 1 1\n1\n", `load a.tns:2: "1" has 1 field, not 3`},
	{"a.smtx", "2, 3, 2\n0 3 2\n0 1\n", "load a.smtx:2: row offset 1 is 3, outside 0..2"},
	{"a.smtx", "2, 3, 2\n0 1 2\n0 3\n", "load a.smtx:3: column 3 is outside 0..2"},
	{"a.smtx", "2, 3, 2\n0 1 2\n0", "load a.smtx:3: the file ends after 3 of 3 row offsets and 1 of 2 columns"},
	{"a.smtx", "2, 3, 2\n0 1 2\n0 1 2\n", "load a.smtx:3: there are more entries than the 2"},
	{"a.smtx", "1, 1, 0\r0 0\r", "load a.smtx:1: a carriage return is inside the line"},
	{"a.smtx", "2000, 3, 2\n", "load a.smtx:1: the header promises 2000 rows"},
	{"a.npy", npyFile("<f8", []int{2}, "12345678"), "load a.npy: the file is cut short"},
	{"a.npy", npyFile("<f8", []int{1 << 40}, ""), "load a.npy: the header promises shape [1099511627776]"},
	{"a.npy", npyFile("|u1", []int{1}, "12"), "load a.npy: there is more data than shape [1] holds"},
	{"a.npy", npyFile("|O", []int{1}, ""), `load a.npy: dtype "O" is not supported`},
	{"a.npy", npyFile("<f8", nil, "")[:30], "load a.npy: the header is malformed or cut short"},
	{"a.npz", "PK\x03\x04", "load a.npz: this is not a .npz archive"},
}

func TestSamples(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, s := range slices.Concat(soundSamples, faultySamples) {
		writeFile(t, s.name, s.content)
		for _, size := range []int{1, 5, chunkSize} {
			withChunkSize(size, func() {
				if got := describe(Load(s.name)); !strings.HasPrefix(got, s.want) {
					t.Errorf("%q in chunks of %d:\ngot  %s\nwant %s", s.content, size, got, s.want)
				}
			})
		}
	}
	if _, err := Load("absent.mtx"); !errors.Is(err, fs.ErrNotExist) || err.Error() != "load absent.mtx: no such file or directory" {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestLimits(t *testing.T) {
	for content, want := range map[string]string{
		banner + "array real general\n10000000 10000000\n":           "2: an array of 100000000000000 entries needs 1.4 PiB of memory",
		realGeneral + "9 9 100000000000000\n":                        "2: an array of 100000000000000 entries needs 1.4 PiB of memory",
		realGeneral + "1 1 1\n" + strings.Repeat(" ", maxLine+1<<20): "3: the line is longer than 16 MiB",
	} {
		_, err := readMatrixMarket(input{Reader: strings.NewReader(content), maxSize: 1 << 60})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestList(t *testing.T) {
	t.Chdir(t.TempDir())
	want := []string{"set/a.MTX.gz", "set/w/w.mtx", "set/x/x_1.mtx", "set/z.npz"}
	for _, file := range append([]string{"set/w/w_b.mtx", "set/._a.mtx", "set/.git/b.mtx", "set/notes.txt", "none/a.gz"}, want...) {
		writeFile(t, file, "")
	}
	must(0, os.Symlink("set", "link"))
	if got, err := List("set"); !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := List("link"); len(got) != len(want) {
		t.Errorf("through a link: got %v, %v", got, err)
	}
	if _, err := List("none"); err == nil {
		t.Error("a folder without matrices is no error")
	}
	if got := Name("set/a.b.tar.gz") + " " + Name("a.txt"); got != "a.b a.txt" {
		t.Errorf("the names are %q", got)
	}
}

func BenchmarkLoad(b *testing.B) {
	b.Chdir(b.TempDir())
	for _, scale := range []int{6, 17} {
		m := must(generate.Spec{Kind: "uniform", Scale: scale, Degree: 16}.Generate(1, tensor.Float64))
		must(0, errors.Join(Save(b.Context(), "a.mtx", m), Save(b.Context(), "a.npz", m), SaveDense(b.Context(), "array.mtx", m.Values)))
		writeFile(b, "a.mtx.gz", gzipped(string(must(os.ReadFile("a.mtx")))))
		for _, file := range []string{"a.mtx", "a.mtx.gz", "array.mtx", "a.npz"} {
			b.Run(fmt.Sprint(file, "/scale=", scale), func(b *testing.B) {
				b.SetBytes(must(os.Stat(file)).Size())
				for b.Loop() {
					must(Load(file))
				}
			})
		}
	}
}
