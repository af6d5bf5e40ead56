// Package kernels indexes sparse arrays on a CPU or a GPU, by NumPy's rules.
//
// Open a [Device] with package cpu or cuda, move a [tensor.Sparse] to it as a
// [Matrix] (CSR or CSC) or an N-dimensional [COO], and call Get or Set with one
// [Index] for each axis. Every call is complete on the device when it returns.
//
// Results are copies, and operands never change, apart from the matrix that
// Set is called on. Call Free on a value that is no longer needed: its memory
// then serves the next result, and on a GPU nothing else reclaims it before
// [Device.Close].
//
// A Device may be used from several goroutines and runs one operation at a
// time. A value must not be used while another goroutine sets or frees it.
package kernels
