// Package matrix has the axes of the benchmark matrix, and the machinery that
// runs one of its cells. Package benchmarks and the command are its two faces.
//
// A [Strategy] and a [Hash] make a table. A [Workload], or a trace, makes a
// [Script]: operations generated ahead of time, each with its expected result. A
// [Player] plays a script on a table, checks every result, and is what package
// measure times. It can also time each operation by itself, for a [Latency].
package matrix
