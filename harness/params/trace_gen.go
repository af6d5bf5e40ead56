// Code generated from harness/params/definitions.toml. DO NOT EDIT.
// SHA-256 of the input: 0e6f4f7cbb998fc61e16b01b6d202ecb482a1e7697de9e10db6c1a92ff63e380

package params

import (
	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// Fields returns the parameters that a trace records of v.
func (v *Builtin) Fields() []layout.Field {
	var r recorder
	r.add("action", v.Action)
	r.add("operand", v.Input)
	r.add("index", describeAll(v.Expr.Index))
	r.add("assigned", v.Expr.Value)
	if v.Action == Convert {
		r.add("to format", v.To)
	}
	return r
}

// Fields returns the parameters that a trace records of v.
func (v *Kernels) Fields() []layout.Field {
	var r recorder
	for i, v := range v.Programs {
		prefix := numbered("program", i)
		r.add(prefix+"language", v.Language)
		r.add(prefix+"options", describeAll(v.Options))
	}
	for i, v := range v.Launches {
		prefix := numbered("launch", i)
		r.add(prefix+"kernel", v.Kernel)
		r.add(prefix+"grid", v.Grid)
		r.add(prefix+"block", v.Block)
		r.add(prefix+"shared memory", v.SharedBytes)
		r.add(prefix+"arguments", describeAll(v.Arguments))
	}
	r.add("settings", describeAll(v.Settings))
	return r
}
