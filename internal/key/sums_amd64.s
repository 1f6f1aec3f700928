//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// This is Hasher.Sum, with the seed's words in R8 to R11 and the key at SI. Each of
// the first rounds leaves in DX what the last round multiplies.

// FOLD multiplies DX by a factor, and folds the product's halves together in DX.
#define FOLD(factor) MULXQ factor, AX, DX; XORQ AX, DX

#define UP_TO_8(loadA) loadA (SI), DX; XORQ R10, DX; FOLD(R9)

#define UP_TO_16(loadB) \
	MOVQ  (SI), DX;  \
	loadB 8(SI), BX; \
	XORQ  R10, DX;   \
	XORQ  R9, BX;    \
	FOLD(BX)

#define WORDS_B_AND_C(loadC) \
	MOVQ  8(SI), DX;  \
	loadC 16(SI), BX; \
	XORQ  R9, DX;     \
	XORQ  R10, BX;    \
	FOLD(BX)

#define EXACTLY_20 WORDS_B_AND_C(MOVL); XORQ (SI), DX

#define OVER_20(loadD) \
	MOVQ (SI), DX;       \
	loadD;               \
	XORQ R8, DX;         \
	XORQ R11, BX;        \
	FOLD(BX);            \
	MOVQ DX, R13;        \
	WORDS_B_AND_C(MOVQ); \
	XORQ R13, DX

#define NO_WORD_D XORL BX, BX
#define HALF_WORD_D MOVL 24(SI), BX
#define WHOLE_WORD_D MOVQ 24(SI), BX

// EACH is the loop for one size of key. CX counts up to zero.
#define EACH(label, size, firstRound) \
label:                   \
	firstRound;          \
	FOLD(R12);           \
	MOVQ DX, (DI)(CX*8); \
	ADDQ $size, SI;      \
	INCQ CX;             \
	JNE  label;          \
	RET

#define IF_SIZE(size, label) CMPQ AX, $size; JEQ label

// func sumEach(seed *Words, keys unsafe.Pointer, size uintptr, sums []uint64)
TEXT ·sumEach(SB), NOSPLIT, $0-48
	MOVQ seed+0(FP), AX
	MOVQ Words_A(AX), R8
	MOVQ Words_B(AX), R9
	MOVQ Words_C(AX), R10
	MOVQ Words_D(AX), R11
	MOVQ $const_spread, R12
	MOVQ keys+8(FP), SI
	MOVQ size+16(FP), AX
	MOVQ sums_base+24(FP), DI
	MOVQ sums_len+32(FP), CX
	LEAQ (DI)(CX*8), DI
	NEGQ CX

	IF_SIZE(8, bytes8)
	IF_SIZE(12, bytes12)
	IF_SIZE(16, bytes16)
	IF_SIZE(20, bytes20)
	IF_SIZE(24, bytes24)
	IF_SIZE(28, bytes28)
	IF_SIZE(32, bytes32)

	EACH(bytes4, 4, UP_TO_8(MOVL))
	EACH(bytes8, 8, UP_TO_8(MOVQ))
	EACH(bytes12, 12, UP_TO_16(MOVL))
	EACH(bytes16, 16, UP_TO_16(MOVQ))
	EACH(bytes20, 20, EXACTLY_20)
	EACH(bytes24, 24, OVER_20(NO_WORD_D))
	EACH(bytes28, 28, OVER_20(HALF_WORD_D))
	EACH(bytes32, 32, OVER_20(WHOLE_WORD_D))
