package cli

import "github.com/sparsetrace/sparsetrace/harness"

// CaptureFlags ask for a case to be saved.
type CaptureFlags struct{}

func (*CaptureFlags) apply(*harness.Options, harness.Catalogue) error { return nil }
