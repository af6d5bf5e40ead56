package params

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A shelf stands in for a file: an array's offset is its index.
type shelf []tensor.Tensor

func (s *shelf) place(t tensor.Tensor) int {
	*s = append(*s, t)
	return len(*s) - 1
}

func (s *shelf) load(a Array) (tensor.Tensor, error) {
	if a.Offset < 0 || a.Offset >= len(*s) || a.DType != (*s)[a.Offset].DType() || !slices.Equal(a.Shape, (*s)[a.Offset].Shape()) {
		return tensor.Tensor{}, errors.New("no such array")
	}
	return (*s)[a.Offset], nil
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// fill sets v at random by reflection, so that it needs no change for a new field.
func fill(r *rand.Rand, v reflect.Value, name string) {
	set := func(to any) { v.Set(reflect.ValueOf(to)) }
	switch p := v.Addr().Interface().(type) {
	case *tensor.DType:
		*p = pick(r, valuesOfDType...)
	case *tensor.Format:
		*p = pick(r, valuesOfFormat...)
	case *kernels.Marker:
		*p = pick(r, valuesOfMarker...)
	case *Action:
		*p = pick(r, valuesOfAction...)
	case *Language:
		*p = pick(r, valuesOfLanguage...)
	case *Role:
		*p = pick(r, valuesOfRole...)
	case *tensor.Tensor:
		if dtype := pick(r, valuesOfDType...); dtype != 0 && name == "Fill" {
			*p = tensor.Scalar(pick(r, 0, -1, 1<<62+1)).Cast(dtype)
		} else if dtype != 0 {
			*p = tensor.New(dtype, r.IntN(3), 2)
		}
	case *any:
		if kind := pick[any](r, nil, 0, kernels.Slice{}, kernels.NewAxis, tensor.Sparse{}, tensor.Scalar(1.5)); kind != nil {
			value := reflect.New(reflect.TypeOf(kind)).Elem()
			fill(r, value, "")
			if t, ok := value.Interface().(tensor.Tensor); !ok || t.DType() != 0 {
				v.Set(value)
			}
		}
	case *int:
		*p = pick(r, 0, 1, -1, math.MinInt, 5<<30, r.Int())
	case *string:
		*p = pick(r, "", "a", "né\x00\xff")
	case *bool:
		*p = r.IntN(2) == 0
	case *byte:
		set(byte(r.Int()))
	default:
		switch v.Kind() {
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					fill(r, value, field.Name)
				}
			}
		case reflect.Pointer:
			if r.IntN(4) > 0 {
				v.Set(reflect.New(v.Type().Elem()))
				fill(r, v.Elem(), name)
			}
		case reflect.Slice:
			for i := range r.IntN(4) {
				v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
				fill(r, v.Index(i), name)
			}
		default:
			panic(fmt.Sprint("teach fill to make a ", v.Type()))
		}
	}
}

func randomCapture(t testing.TB, seed uint64) (c *Capture, buffer []byte, arrays *shelf) {
	c, arrays = new(Capture), new(shelf)
	fill(rand.New(rand.NewPCG(seed, 0)), reflect.ValueOf(c).Elem(), "")
	buffer, err := Encode(c, arrays.place)
	if err != nil {
		t.Fatal(err)
	}
	return c, buffer, arrays
}

func TestDecodeUndoesEncode(t *testing.T) {
	for seed := range uint64(500) {
		want, buffer, arrays := randomCapture(t, seed)
		if got, err := Decode(buffer, arrays.load); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: %v\ngot  %+v %+v %+v\nwant %+v %+v %+v", seed, err, got, got.Builtin, got.Kernels, want, want.Builtin, want.Kernels)
		}
	}
}

func TestScalarsKeepTheirBits(t *testing.T) {
	for _, want := range []tensor.Tensor{
		tensor.Scalar(math.Copysign(0, -1)), tensor.Scalar(float32(math.Inf(1))), tensor.Scalar(math.NaN()), tensor.Scalar(float32(0.1)),
		tensor.Scalar(uint64(math.MaxUint64)), tensor.Scalar(complex64(0.1 - 2i)), tensor.Scalar(true),
	} {
		buffer, _ := Encode(&Capture{Kernels: &Kernels{Buffers: []Buffer{{Fill: want}}}}, nil)
		if c, err := Decode(buffer, nil); err != nil || !reflect.DeepEqual(c.Kernels.Buffers[0].Fill, want) {
			t.Errorf("%v came back as %+v, %v", want, c.Kernels, err)
		}
	}
}

func TestBools(t *testing.T) {
	e, want := newEncoder(nil), []bool{true, false, true}
	d := decoder{buffer: e.finish(e.table([]slot{e.bool(false), e.bool(true), encodeList(e, want, e.bool)}))}
	field := d.table(0)
	if got := decodeList(&d, field(2), 1, d.bool); d.bool(field(0)) || !d.bool(field(1)) || !slices.Equal(got, want) {
		t.Errorf("got %v, %v and %v", d.bool(field(0)), d.bool(field(1)), got)
	}
}

func TestWhatCannotBeSavedIsRefused(t *testing.T) {
	for want, c := range map[string]*Capture{
		"a expr.File cannot be saved": {Builtin: &Builtin{Expr: expr.Expr{Value: expr.File{}}}},
		`"sort" is no params.Action`:  {Builtin: &Builtin{Action: "sort"}},
		"is no scalar":                {Kernels: &Kernels{Buffers: []Buffer{{Fill: tensor.New(tensor.Bool, 2)}}}},
		"beyond the limit":            {Builtin: &Builtin{Input: tensor.Sparse{Shape: make([]int, maxValues+1)}}},
	} {
		if _, err := Encode(c, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestManyReferencesToOneValueAreBounded(t *testing.T) {
	e := newEncoder(nil)
	program := e.Program(Program{Options: slices.Repeat([]string{"-"}, 2000)})
	programs := encodeList(e, make([]int, 2000), func(int) slot { return program })
	if _, err := Decode(e.finish(e.table([]slot{12: e.table([]slot{0: programs})})), nil); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestLaterFieldsAreSkippedAndLaterEnumValuesAreNot(t *testing.T) {
	e := newEncoder(nil)
	if c, err := Decode(e.finish(e.table([]slot{0: e.string("w"), 200: e.int(7)})), nil); err != nil || c.Workload != "w" {
		t.Errorf("got %+v, %v", c, err)
	}
	e = newEncoder(nil)
	if _, err := Decode(e.finish(e.table([]slot{2: number(1, 200)})), nil); err == nil || !strings.Contains(err.Error(), "knows no tensor.DType with the number 200") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for seed := range uint64(8) {
		_, buffer, _ := randomCapture(f, seed)
		f.Add(buffer)
	}
	f.Fuzz(func(t *testing.T, buffer []byte) {
		c, err := Decode(buffer, func(a Array) (tensor.Tensor, error) { return tensor.New(a.DType, 1), nil })
		if err != nil {
			return
		}
		if _, err := Encode(c, new(shelf).place); err != nil && !errors.Is(err, errTooLarge) {
			t.Errorf("what was decoded cannot be encoded: %v", err)
		}
	})
}

func spell(fields []layout.Field) (lines []string) {
	for _, f := range fields {
		if f.Number != nil {
			lines = append(lines, fmt.Sprint(f.Name, "=", *f.Number))
		} else if *f.Text != "" {
			lines = append(lines, f.Name+": "+*f.Text)
		}
	}
	return lines
}

func TestFields(t *testing.T) {
	a := tensor.Sparse{Format: tensor.CSR, Shape: []int{3, 4}, Values: tensor.Of([]float32{1})}
	set := Builtin{Action: Set, Input: a, Expr: expr.Expr{
		Index: []any{-1, kernels.All.By(2), kernels.Ellipsis, kernels.NewAxis, tensor.New(tensor.Int32, 1000, 1)}, Value: tensor.Scalar(0.5),
	}}
	convert := Builtin{Action: Convert, Input: a, To: tensor.COO}
	launches := Kernels{
		Programs: []Program{{Language: CUDA, Options: []string{"-DA=1", "-DB"}}},
		Launches: []Launch{
			{Kernel: "spmv<float>", Grid: Dim3{8, 1, 1}, Block: Dim3{32, 4, 1}, SharedBytes: 512, Arguments: []Argument{{Text: "x"}, {Text: "7"}}},
			{Kernel: "fix", Grid: Dim3{1, 1, 1}, Block: Dim3{1, 1, 1}},
		},
		Settings: []Setting{{"block", "128"}},
	}
	fields := slices.Concat(set.Fields(), convert.Fields(), launches.Fields())
	const want = `action: set
operand: csr float32[3 4]
index: -1, ::2, ..., None, int32[1000 1]
assigned: float64(0.5)
action: convert
operand: csr float32[3 4]
to format: coo
program 1 language: cuda
program 1 options: -DA=1, -DB
launch 1 kernel: spmv<float>
launch 1 grid: 8x1x1
launch 1 block: 32x4x1
launch 1 shared memory=512
launch 1 arguments: x, 7
launch 2 kernel: fix
launch 2 grid: 1x1x1
launch 2 block: 1x1x1
launch 2 shared memory=0
settings: block=128`
	if got := strings.Join(spell(fields), "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	for _, own := range new(layout.Case).Fields() {
		if slices.ContainsFunc(fields, func(f layout.Field) bool { return f.Name == own.Name }) {
			t.Errorf("an operation and its case both have the parameter %q", own.Name)
		}
	}
}

// Released traces have these names, so these values must keep reaching these fields.
func TestReleasedTraceNames(t *testing.T) {
	c := layout.Case{
		Workload: "a", Order: 1, Input: layout.Input{Name: "b", Shape: "c", Entries: 2, Rows: 3, LongestRow: 4, Hash: "d"},
		Variant: "e", DType: "f", Device: "g", Processor: "h", Status: "i", Reason: "j", Entries: 5, Bytes: 6, TableBytes: 7, Maps: 8,
		Timer: "k", Untimed: "l", Conditions: layout.Conditions{Throttling: "m", ClockMHz: 9, Processes: 10}, Notes: "n",
	}
	w := layout.Worker{
		Version: 1, Run: "o", Round: 2, Mode: "p", Cache: "q", Seed: 3, BudgetNS: 4, MaxSamples: 5,
		Node: layout.Node{Host: "r", GPU: "s", CUDA: 6, Driver: "t"}, PlannedCases: 7, PlannedRounds: 8,
	}
	s := layout.StreamSpan{Bytes: 1, Blocks: 2, Threads: 3, AllThreads: 4, Registers: 5, StaticShared: 6, DynamicShared: 7, LocalMemory: 8}
	got := spell(slices.Concat(c.Fields(), w.Fields(), s.Fields()))
	for want := range strings.SplitSeq("workload: a|order=1|matrix: b|matrix shape: c|matrix entries=2|matrix rows=3|matrix longest row=4|"+
		"matrix hash: d|variant: e|dtype: f|device: g|processor: h|status: i|reason: j|entries=5|compulsory bytes=6|table bytes=7|id maps=8|"+
		"device timer: k|no device time: l|throttling: m|lowest SM clock=9|GPU processes=10|notes: n|"+
		"layout version=1|run: o|round=2|id map: p|cache: q|seed=3|budget=4|max samples=5|host: r|GPU UUID: s|CUDA version=6|driver: t|"+
		"planned cases=7|planned rounds=8|bytes=1|blocks per grid=2|threads per block=3|threads per kernel=4|registers per thread=5|"+
		"static shared memory=6|dynamic shared memory=7|total local memory=8", "|") {
		if !slices.Contains(got, want) {
			t.Errorf("no %q among %q", want, got)
		}
	}
}
