module example.com/gorgonia

go 1.26.0

require (
	github.com/sparsetrace/sparsetrace v0.0.0
	gorgonia.org/cu v0.9.6
)

replace github.com/sparsetrace/sparsetrace => ../..
