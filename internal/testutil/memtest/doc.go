// Package memtest makes the machine small, for tests of sizes that do not fit, and
// tells what the process holds.
package memtest
