// Package fdtest makes a test's process short of descriptors.
package fdtest
