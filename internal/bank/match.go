package bank

import "encoding/binary"

const (
	wordMarks  = 8  // marks in a word
	chunkMarks = 64 // marks in two vectors, and bits in match's result

	lowBits  = 0x0101010101010101
	low7Bits = 0x7f7f7f7f7f7f7f7f
	// gather moves the lowest bit of byte i of its multiplicand to bit 56+i.
	gather = 0x0102040810204080
)

// Vector names the instructions behind the vector scan.
func Vector() string {
	if hasAVX2 {
		return "AVX2"
	}
	return "word-at-a-time"
}

func match(marks []Mark, want Mark) (skipped int, matches uint64) {
	if hasAVX2 {
		return matchAVX2(&marks[0], len(marks), want)
	}
	return matchWords(marks, want)
}

// matchWords finds the first chunk of 64 marks that has one equal to want. It
// returns the number of marks before that chunk and a bit for each match in it.
// With no match the bits are zero and at most the last chunk is not skipped.
// marks is not empty, and its array reaches to the end of its last word.
func matchWords(marks []Mark, want Mark) (skipped int, matches uint64) {
	n := len(marks)
	marks = marks[:roundUp(n, wordMarks)]
	for ; ; skipped += chunkMarks {
		for i := 0; i < chunkMarks && skipped+i < n; i += wordMarks {
			diff := binary.LittleEndian.Uint64(marks[skipped+i:]) ^ lowBits*uint64(want)
			// No carry crosses a byte, so this marks the zero bytes and no others.
			zero := ^((diff&low7Bits + low7Bits) | diff | low7Bits)
			matches |= zero >> 7 * gather >> 56 << (i % chunkMarks)
		}
		if left := n - skipped; left <= chunkMarks {
			return skipped, matches & (1<<left - 1)
		}
		if matches != 0 {
			return skipped, matches
		}
	}
}
