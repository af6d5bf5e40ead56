// Profile runs sparse kernels on the GPU or the CPU, records every launch in an
// OTF2 trace, and turns traces into throughput tables. Run "profile --help", or
// see docs/cli.md.
package main

import "github.com/sparsetrace/sparsetrace/cmd/profile/cli"

func main() { cli.Main() }
