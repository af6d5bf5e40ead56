// Package harness measures workloads and records them in an OTF2 trace.
//
// A [Catalogue] says what can be measured. A run crosses its workloads with
// inputs, dtypes and id-map modes to give cases, and measures every case once in
// each round. Each round and mode is a fresh process, a worker, which writes a
// small trace of its own; the run's trace is the merge of those.
package harness
