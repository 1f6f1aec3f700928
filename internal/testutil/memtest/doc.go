// Package memtest makes the machine small, for tests of sizes that do not fit.
package memtest
