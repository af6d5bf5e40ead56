module example.com/goworkload

go 1.26.0

require github.com/sparsetrace/sparsetrace v0.0.0

replace github.com/sparsetrace/sparsetrace => ../..
