//go:build !amd64 || purego

package bank

const hasAVX2 = false

func matchAVX2(*Mark, int, Mark) (int, uint64) { panic("bank: built without AVX2") }
