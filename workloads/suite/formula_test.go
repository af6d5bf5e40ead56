package suite

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

var testScope scope = func(name string) (any, error) {
	value, ok := map[string]any{"n": 1000, "count": 7, "acc": "double", "T": tensor.Float32, "int": tensor.Int32, "complex64": tensor.Complex64,
		"x": &array{name: "x", dtype: tensor.Int16, shape: []int{3, 5}}}[name]
	if !ok {
		return nil, fmt.Errorf("unknown name %s", name)
	}
	return value, nil
}

func TestFormulas(t *testing.T) {
	for source, want := range map[string]string{
		"(n + 255) / 256":              "4",
		"-7 / 2":                       "-3",
		"-7 % 4":                       "-3",
		"n / 16.0":                     "62.5",
		"T(n) / 16":                    "62.5",
		"int(2.9) * 2":                 "4",
		"1.5f + 1e1f":                  "11.5",
		"0x10 + 1_000":                 "1016",
		"cdiv(n, count)":               "143",
		"cdiv(9223372036854775807, 2)": "4611686018427387904",
		"ceil(n / 3.0)":                "334",
		"2 ** 62 + 1":                  "4611686018427387905",
		"2 ** 62 + 1 > 2 ** 62":        "true",
		"min(n, 3, count)":             "3",
		"max(1, 2.5)":                  "2.5",
		"sizeof(acc) + sizeof(T)":      "12",
		"sizeof(x) * 100 + len(x)":     "3015",
		"n > 5 && !(n > 9) ? 1 : 2":    "2",
		"n > 0 || 1 / 0":               "true",
		`T == "float" && acc != T`:     "true",

		"2 ** 62 * 2":  "overflows 64 bits",
		"9 ** 9 ** 9":  "not a finite number",
		"n % 0":        "division by zero",
		"cdiv(1, 0)":   "division by zero",
		"ceil(n / 3)":  "use cdiv",
		"2 ^ 3":        "the operators are",
		"1 .. 9999999": "the operators are",
		"x + 1":        "takes numbers",
		"n +":          `cannot read "n +": unexpected end`,
		"1] + [2":      "brackets do not match",
		"1, 2":         "must be one value",
		"cdvi(1, 2)":   "did you mean cdiv?",
		"cdiv(1)":      "cannot take 1 arguments",
		"int(2 ** 31)": "does not fit int32",
		"T(1e300)":     "does not fit float32",
		"n ? 1 : 2":    "neither true nor false",
		"x.y":          "has no meaning",
	} {
		value, err := testScope.one(source)
		if err == nil && spell(value) != want || err != nil && (len(want) < 8 || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s = %v, %v; want %s", source, value, err, want)
		}
	}
}

func FuzzFormula(f *testing.F) {
	f.Add("cdiv(n, 3) ** 2 > 4 ? {int(1), x} : -T(2.5f) % sizeof(acc)")
	f.Add("complex64(1) == {1} || max(len(x), 2) != 3")
	f.Fuzz(func(t *testing.T, source string) {
		value, err := testScope.one(source)
		if n, ok := value.(int); err == nil && ok && n != -n {
			if again, err := testScope.one(spell(n)); err != nil || again != n {
				t.Errorf("%s is %d, which reads back as %v, %v", source, n, again, err)
			}
		}
	})
}
