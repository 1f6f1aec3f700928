//go:build !amd64 || purego

package bank

// Vector names the instructions behind the vector scan.
func Vector() string { return "word-at-a-time" }

func match(marks []Mark, want Mark) (skipped int, matches uint32) { return matchWords(marks, want) }
