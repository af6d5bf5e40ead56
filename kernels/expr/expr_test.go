package expr

import (
	"errors"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Each expression and its normal form.
var accepted = [][2]string{
	{"A", "A"},
	{" A [ ( ) ] ", "A"},
	{"A[()]=1", "A[()] = 1"},
	{"A[::2,[3,0]]", "A[::2, [3,0]]"},
	{"A[\n\t1 : : -1 ,\n\t[ 3 , 0 , ] ,\n]", "A[1::-1, [3,0]]"},
	{"A[:,::,None:None:None,1:2:1]", "A[:, :, :, 1:2]"},
	{"A[-9223372036854775808:]", "A[-9223372036854775807:]"},
	{"A[...,[True,False]]", "A[..., [True,False]]"},
	{"A[Ellipsis, np.newaxis, numpy.newaxis, None]", "A[..., None, None, None]"},
	{"A[[True, 2]]", "A[[1,2]]"},
	{"A[[np.True_]]", "A[[True]]"},
	{"A[[], [[],[]]]", "A[[], [[],[]]]"},
	{"A[(0, 1)]", "A[0, 1]"},
	{"A[(0, 1),]", "A[[0,1]]"},
	{"A[(0,1), ((2,3),(4,5))]", "A[[0,1], [[2,3],[4,5]]]"},
	{"A[((1)), (2):(-3)]", "A[1, 2:-3]"},
	{"A[+1, - 2, 1_000, 0x1e, 0o17, 0b11, 00]", "A[1, -2, 1000, 30, 15, 3, 0]"},
	{"A[np.array([0,2])[:,None], cp.asarray((1,3))]", "A[[[0],[2]], [1,3]]"},
	{"A[np.ix_([0,2], [False,True,True])]", "A[[[0],[2]], [[1,2]]]"},
	{"A[np.ix_([], @c.npy)]", "A[np.ix_([], @c.npy)]"},
	{"A[@rows.npy,:]", "A[@rows.npy, :]"},
	{"A[@../a-b/rows.npy[:,None], @cols.npy]", "A[@../a-b/rows.npy[:, None], @cols.npy]"},
	{`A[@'my rows, 2.npy', @"it's\n"] = @"v.npz"`, `A[@"my rows, 2.npy", @"it's\n"] = @v.npz`},
	{"A[[0,1],[2,3]]=[7,8]", "A[[0,1], [2,3]] = [7,8]"},
	{"A[0] = [1, 2., .5, -0.0, 1e3, 1E-3, 1_0.2_5, 1e+21, True]", "A[0] = [1.0,2.0,0.5,-0.0,1000.0,0.001,10.25,1e+21,1.0]"},
	{"A[0] = [nan, -np.nan, np.inf, -inf]", "A[0] = [nan,nan,inf,-inf]"},
	{"A[0] = [2j, (1-2.5J), 1e-1 + 1e+1j, nan+infj, 3]", "A[0] = [0.0+2.0j,1.0-2.5j,0.1+10.0j,nan+infj,3.0+0.0j]"},
	{"A[0] = 9223372036854775807", "A[0] = 9223372036854775807"},
}

var refused = [][2]string{
	{"", `column 1: expected "A", the name of the matrix, found the end`},
	{"B[0]", `column 1: expected "A", the name of the matrix, found "B"`},
	{"A = 1", `column 3: expected "[" or the end, found "="`},
	{"A[0][1]", `column 5: expected "=" or the end, found "["`},
	{"A[]", "column 2: the index is empty; write [()] for the whole array"},
	{"A[0", `column 4: expected "," or "]", found the end`},
	{"A[[0 1]]", `column 6: expected "," or "]", found "1"`},
	{"A[,]", `column 3: expected a number, a list or @file, found ","`},
	{"A[rows]", `column 3: expected a number, a list or @file, found "rows"`},
	{"A[@é, \x1b]", `column 7: expected a number, a list or @file, found "\x1b"`},
	{"A[1:2:3:4]", `column 8: expected "," or "]", found ":"`},
	{"A[::0]", "column 5: the step of a slice cannot be zero"},
	{"A[1.5:]", "column 3: the parts of a slice must be integers or None"},
	{"A[0, 1.0]", "column 6: an index must hold integers or bools, not float64"},
	{"A[True]", "column 3: a lone bool is ambiguous; use an integer or a mask"},
	{"A[010]", `column 3: "010" is not a number`},
	{"A[1__0]", `column 3: "1__0" is not a number`},
	{"A[0] = 0x1p3", `column 8: "0x1p3" is not a number`},
	{"A[0] = 1e", `column 8: "1e" is not a number`},
	{"A[9223372036854775808]", `column 3: "9223372036854775808" does not fit 64 bits`},
	{"A[1+2]", "column 4: arithmetic is not supported; write the result"},
	{"A[[[0,1],[2]]]", "column 10: ragged list: this item has shape [1] and the first has [2]"},
	{"A[[0, None]]", "column 7: expected a number or a list"},
	{"A[0] = ...", "column 8: expected a number or a list"},
	{"A[0] = 1 2", `column 10: expected the end, found "2"`},
	{"A[@]", "column 4: expected a path after @"},
	{"A[@'rows]", "column 4: the quote is never closed"},
	{`A[@'a\d']`, `column 6: unknown escape; write \\ for a backslash`},
	{"A[@r.npy[1:]]", `column 10: only ":", "None" and "..." can be applied to an operand`},
	{"A[[0][:,:]]", "column 6: 2 slices for an array of shape [1]"},
	{"A[np.ix_([[0]])]", "column 10: ix_ takes flat lists"},
	{"A[" + strings.Repeat("[", 33) + strings.Repeat("]", 34), "column 4: an array may have at most 32 axes"},
	{"A[" + strings.Repeat("(", 1e5), "column 66: brackets are nested more than 64 deep"},
	{"A[[" + strings.Repeat("0,", 1<<19) + "]]", "the expression has 1048581 bytes and the limit is 1048576; put long arrays in files, as in A[@rows.npy]"},
}

func TestParse(t *testing.T) {
	for _, c := range accepted {
		if e, err := Parse(c[0]); err != nil || e.String() != c[1] {
			t.Errorf("%s: got %v, %v; want %s", c[0], e, err, c[1])
		}
	}
	for _, c := range refused {
		if _, err := Parse(c[0]); err == nil || err.Error() != c[1] {
			t.Errorf("%.40s: got %v, want %s", c[0], err, c[1])
		}
	}
}

func TestTerms(t *testing.T) {
	got, err := Parse("A[-1, 2::-3, ..., None, [4], [True], @f[None]] = [inf]")
	want := Expr{
		Index: []kernels.Index{
			-1, kernels.Slice{Start: 2, Stop: kernels.Open, Step: -3}, kernels.Ellipsis, kernels.NewAxis,
			tensor.Of([]int64{4}), tensor.Of([]bool{true}), File{Path: "f", View: []kernels.Index{kernels.NewAxis}},
		},
		Value: tensor.Of([]float64{math.Inf(1)}),
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var diagonal = tensor.Sparse{
	Shape:  []int{2, 2},
	Coords: []tensor.Tensor{tensor.Of([]int32{0, 1}), tensor.Of([]int32{0, 1})},
	Values: tensor.Of([]float32{1, 2}),
}

func open(path string) (any, error) {
	switch path {
	case "ids":
		return tensor.Of([]int32{1, 0}), nil
	case "diagonal":
		return diagonal, nil
	}
	return nil, os.ErrNotExist
}

func TestLoad(t *testing.T) {
	opened := 0
	parsed := must(Parse("A[@ids[:,None], @ids]"))
	loaded := must(parsed.Load(func(path string) (any, error) { opened++; return open(path) }))
	if got := parsed.String() + " " + loaded.String(); opened != 1 || got != "A[@ids[:, None], @ids] A[[[1],[0]], [1,0]]" {
		t.Errorf("opened %d files for %s", opened, got)
	}
	mask := func(string) (any, error) { return tensor.Of([]bool{true, false, true}), nil }
	if got := must(must(Parse("A[np.ix_(@m, [1])]")).Load(mask)).String(); got != "A[[[0],[2]], [[1]]]" {
		t.Errorf("a mask in ix_ gives %s", got)
	}
	if _, err := must(Parse("A[0] = @absent")).Load(open); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	for text, want := range map[string]string{
		"A[@ids[:,:]]":       "@ids[:, :]: 2 slices for an array of shape [2]",
		"A[@diagonal[None]]": "@diagonal[None]: axes can be added only to a dense array",
	} {
		if _, err := must(Parse(text)).Load(open); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestEvalRepeatedly(t *testing.T) {
	dev := cpu.New(1)
	a := must(dev.Matrix(diagonal))
	e := must(must(must(Parse("A[@ids, @ids] = [7, 8]")).Load(open)).To(dev, a.DType()))
	if got := e.String(); got != "A[<cpu int32 [2]>, <cpu int32 [2]>] = <cpu float32 [2]>" {
		t.Errorf("on the device it is %s", got)
	}
	for range 2 {
		if must(e.Eval(a)) != a {
			t.Error("an assignment did not return its matrix")
		}
	}
	if err := plain.Diff(must(a.Host()), must(tensor.From([][]float32{{8, 0}, {0, 7}}))); err != nil {
		t.Error(err)
	}
	if _, err := e.Eval(must(a.ToCOO())); err == nil {
		t.Error("a COO array was assigned to")
	}
}

func TestFailedMoveFreesArrays(t *testing.T) {
	dev := cpu.New(1)
	_, err := must(Parse("A[[0], [1]] = 1j")).To(dev, tensor.Float32)
	if used, _ := dev.MemoryUsage(); err == nil || used != 0 {
		t.Errorf("error %v, with %d bytes in use", err, used)
	}
}

func TestFreeLeavesTheCallersArrays(t *testing.T) {
	dev := cpu.New(1)
	a, ids := must(dev.Matrix(diagonal)), must(dev.Dense([]int{0}))
	must(Expr{Index: []kernels.Index{ids}}.To(dev, a.DType())).Free()
	if _, err := a.Get(ids); err != nil {
		t.Error(err)
	}
}

// FuzzParse checks that the normal form means the same as its source, and that
// kernels and plain agree on whatever can be written.
func FuzzParse(f *testing.F) {
	for _, c := range append(accepted, refused[:len(refused)-2]...) {
		f.Add(c[0])
	}
	dev := cpu.New(1)
	f.Fuzz(func(t *testing.T, text string) {
		e, err := Parse(text)
		if err != nil {
			if syntax, ok := errors.AsType[*SyntaxError](err); ok && (syntax.Column > len(text)+1 || strings.ContainsAny(syntax.Cause, "\n\x1b")) {
				t.Fatalf("bad message %q", err)
			}
			return
		}
		again, err := Parse(e.String())
		if err != nil || !reflect.DeepEqual(e, again) {
			t.Fatalf("%s reads back as %v, %v", e, again, err)
		}
		if e, err = e.Load(open); err != nil || len(text) > 200 {
			return
		}
		want, wantErr := plain.Get(diagonal, e.Index...)
		if e.Value != nil {
			want, wantErr = plain.Set(diagonal, e.Value, e.Index...)
		}
		a := must(dev.Matrix(diagonal))
		defer a.Free()
		got, err := e.Eval(a)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("kernels says %v and plain says %v", err, wantErr)
		}
		if err == nil {
			defer got.Free()
			cells := must(got.ToDense())
			defer cells.Free()
			if err := plain.Diff(must(cells.Host()), want); err != nil {
				t.Fatal(err)
			}
		}
	})
}
