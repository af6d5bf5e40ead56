package cuda

import (
	"embed"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

//go:embed src
var embedded embed.FS

var sources = backend.Must(fs.Sub(embedded, "src"))

// A kernel is a C++ template. In its pattern, $I stands for the index type, $T
// for the value type, $W for a word of that size, and $R for the rank.
type kernel struct{ file, pattern string }

// catalogue lists every kernel, so that a test can compile all instantiations.
var catalogue []*kernel

func define(file, pattern string) *kernel {
	k := &kernel{file, pattern}
	catalogue = append(catalogue, k)
	return k
}

// types fill in a pattern. Those that it does not name may be left zero.
type types struct {
	index, value tensor.DType
	rank         int
}

func matrixTypes(a backend.Compressed) types {
	return types{index: a.Indices.DType, value: a.Values.DType}
}

func entryTypes(e backend.Entries) types {
	return types{e.Coords[0].DType, e.Values.DType, len(e.Coords)}
}

var cppTypes = map[tensor.DType]string{
	tensor.Bool:       "bool",
	tensor.Int32:      "int",
	tensor.Int64:      "i64",
	tensor.Float32:    "float",
	tensor.Float64:    "double",
	tensor.Complex64:  "Complex<float>",
	tensor.Complex128: "Complex<double>",
}

type instance struct {
	*kernel
	types
}

func (in instance) name() string {
	return strings.NewReplacer(
		"$I", cppTypes[in.index],
		"$T", cppTypes[in.value],
		"$W", fmt.Sprint("u", 8*in.value.Size()),
		"$R", strconv.Itoa(in.rank),
	).Replace(in.pattern)
}

// A function is a loaded instance.
type function struct {
	handle       driver.Function
	name, symbol string
}

func (g *engine) function(in instance) *function {
	if f := g.functions[in]; f != nil {
		return f
	}
	name := in.name()
	for _, f := range g.functions {
		if f.name == name {
			g.functions[in] = f
			return f
		}
	}
	image := backend.Must(g.compiler.Compile(in.file, name))
	f := &function{backend.Must(g.driver.Load(image)), name, image.Symbol}
	g.functions[in] = f
	return f
}

// words are parameters that are already in the form that kernels take.
type words []uint64

// launch queues a kernel. The parameters follow the fields of its struct.
func (g *engine) launch(k *kernel, t types, grid, block int, params ...any) {
	if grid == 0 {
		return
	}
	f := g.function(instance{k, t})
	g.params = g.appendParams(g.params[:0], params)
	g.queue(Span{Kind: Kernel, Name: f.name, Symbol: f.symbol, Grid: grid, Block: block}, func() error {
		return g.driver.Launch(driver.Launch{Function: f.handle, Grid: grid, Block: block, Params: g.params})
	})
}

func (g *engine) appendParams(to words, params []any) words {
	for _, param := range params {
		switch param := param.(type) {
		case nil:
			to = append(to, 0)
		case int:
			to = append(to, uint64(param))
		case driver.Ptr:
			to = append(to, uint64(param))
		case backend.Array:
			to = append(to, param.Addr)
		case []backend.Array:
			for _, array := range param {
				to = append(to, array.Addr)
			}
		case words:
			to = append(to, param...)
		case []any:
			to = g.appendParams(to, param)
		default:
			panic("cuda: unknown kind of kernel parameter")
		}
	}
	return to
}

// at returns the address of one element.
func at(array backend.Array, k int) driver.Ptr {
	return driver.Ptr(array.Addr) + driver.Ptr(k*array.DType.Size())
}

func blocksFor(count, tile int) int { return (count + tile - 1) / tile }
