//go:build !purego && !race

#include "go_asm.h"
#include "textflag.h"

// A shuffle that copies the low byte of each word to all of that word.
DATA lowByte<>+0(SB)/8, $0
DATA lowByte<>+8(SB)/8, $0x0808080808080808
GLOBL lowByte<>(SB), RODATA|NOPTR, $16

#define BROADCAST(value, X, Y) \
	MOVQ         value, AX; \
	VMOVQ        AX, X;     \
	VPBROADCASTQ X, Y

// FOUR loads four addresses from an array of the batch.
#define FOUR(array) \
	MOVQ (array+0)(DI)(CX*8), R8;   \
	MOVQ (array+8)(DI)(CX*8), R9;   \
	MOVQ (array+16)(DI)(CX*8), R10; \
	MOVQ (array+24)(DI)(CX*8), R11

#define PREFETCH(offset) \
	PREFETCHT0 (R8)(offset*1);  \
	PREFETCHT0 (R9)(offset*1);  \
	PREFETCHT0 (R10)(offset*1); \
	PREFETCHT0 (R11)(offset*1)

// GATHER loads a word from each of the four addresses. VPGATHERQQ is slower, and keeps
// no order.
#define GATHER(offset, X, Y) \
	VMOVQ       offset(R8), X;      \
	VMOVHPS     offset(R9), X, X;   \
	VMOVQ       offset(R10), X0;    \
	VMOVHPS     offset(R11), X0, X0; \
	VINSERTI128 $1, X0, Y, Y

// func matchAVX2(b *batch, n int, old, successor *arrays, boundary uint64) (absent uint64)
//
// Both loops run on to a multiple of four keys. Any hash has a home, so the spare
// ones do no harm.
TEXT ·matchAVX2(SB), NOSPLIT, $0-48
	MOVQ b+0(FP), DI
	MOVQ n+8(FP), SI
	MOVQ old+16(FP), DX
	MOVQ successor+24(FP), BX
	XORL R12, R12

	VPBROADCASTQ arrays_entryWidth(DX), Y7
	VPSLLQ       $6, Y7, Y7 // the bytes of a bucket's entries
	VPBROADCASTQ boundary+32(FP), Y8
	VPBROADCASTQ arrays_buckets(DX), Y9
	VPBROADCASTQ arrays_headers(DX), Y10
	VPBROADCASTQ arrays_entries(DX), Y11
	VPBROADCASTQ arrays_buckets(BX), Y12
	VPBROADCASTQ arrays_headers(BX), Y13
	VPBROADCASTQ arrays_entries(BX), Y14
	XORL         CX, CX

	// The first pass finds each key's table and home, and prefetches the header.
locate:
	VMOVDQU   batch_hashes(DI)(CX*8), Y0
	VPSRLQ    $32, Y0, Y0                 // the position
	VPCMPGTQ  Y0, Y8, Y1                  // below the boundary?
	VPBLENDVB Y1, Y12, Y9, Y2
	VPBLENDVB Y1, Y13, Y10, Y3
	VPBLENDVB Y1, Y14, Y11, Y4
	VPMULUDQ  Y2, Y0, Y0
	VPSRLQ    $32, Y0, Y0                 // the home
	VPSLLQ    $4, Y0, Y1
	VPADDQ    Y3, Y1, Y1
	VMOVDQU   Y1, batch_headers(DI)(CX*8)
	VPMULUDQ  Y7, Y0, Y0
	VPADDQ    Y4, Y0, Y0
	VMOVDQU   Y0, batch_entries(DI)(CX*8)
	CMPQ      arrays_buckets(DX), $const_nearBuckets
	JLT       located
	FOUR(batch_headers)
	PREFETCH(R12)

located:
	ADDQ      $4, CX
	CMPQ      CX, SI
	JLT       locate

	VPXOR          Y8, Y8, Y8
	VPCMPEQB       Y9, Y9, Y9                // minus one
	VBROADCASTI128 lowByte<>(SB), Y10
	VPBROADCASTB   arrays_entryWidth(DX), Y11
	VPSLLQ         $3, Y11, Y11              // an entry's bytes, in every byte
	BROADCAST($0x8080808080808080, X12, Y12)
	BROADCAST($(const_filterBits-1), X13, Y13)
	BROADCAST($·noEntry(SB), X14, Y14)
	MOVQ           arrays_entryWidth(DX), R13
	LEAQ           -1(R13*8), R13            // an entry's last byte
	XORL           BX, BX
	XORL           CX, CX

	// The second matches the control bytes, and prefetches the first entry that matches.
match:
	FOUR(batch_headers)
	GATHER(8, X1, Y1)                    // the state, and only then
	GATHER(0, X2, Y2)                    // the control bytes (O3)
	VMOVDQU  batch_hashes(DI)(CX*8), Y3
	VPSHUFB  Y10, Y3, Y0
	VPOR     Y12, Y0, Y0
	VPCMPEQB Y0, Y2, Y2                  // the ways that match
	VPCMPEQQ Y8, Y2, Y4                  // the keys that match none

	// The entry's offset is the sum of an entry's size over the ways before it.
	VPADDQ    Y9, Y2, Y0
	VPANDN    Y0, Y2, Y0
	VPAND     Y11, Y0, Y0
	VPSADBW   Y8, Y0, Y0
	VPADDQ    batch_entries(DI)(CX*8), Y0, Y0
	VPBLENDVB Y4, Y14, Y0, Y0
	VMOVDQU   Y0, batch_entries(DI)(CX*8)

	// A key that matches none is absent, unless its filter bit is set. Its state is
	// saved inverted, so that noEntry is never confirmed.
	VPXOR     Y4, Y1, Y0
	VMOVDQU   Y0, batch_states(DI)(CX*8)
	VPAND     Y13, Y3, Y3
	VPSRLVQ   Y3, Y1, Y1
	VPSLLQ    $63, Y1, Y1
	VPANDN    Y4, Y1, Y1
	VMOVMSKPD Y1, AX
	SHLQ      CX, AX
	ORQ       AX, BX

	CMPQ arrays_buckets(DX), $const_nearBuckets
	JLT  matched
	FOUR(batch_entries)
	PREFETCH(R12)
	PREFETCH(R13)

matched:
	ADDQ $4, CX
	CMPQ CX, SI
	JLT  match

	VZEROUPPER
	MOVQ BX, absent+40(FP)
	RET

// These gather in AX the bits in which the key at SI differs from the entry at DX.
#define FIRST_LANE MOVL (SI), AX; XORL (DX), AX
#define FIRST_WORD MOVQ (SI), AX; XORQ (DX), AX
#define NEXT_LANE(offset) MOVL offset(SI), BX; XORL offset(DX), BX; ORQ BX, AX
#define NEXT_WORD(offset) MOVQ offset(SI), BX; XORQ offset(DX), BX; ORQ BX, AX

// COMPARE is the loop for one size of key. It loads the state after the entry (O3).
// NEGQ sets the carry unless all was equal, and ADCQ shifts that into the result.
#define COMPARE(label, slot, differences) \
label:                                       \
	MOVQ batch_entries(DI)(CX*8), DX;    \
	differences;                         \
	MOVL slot(DX), DX;                   \
	MOVL DX, batch_slots(R11)(CX*4);     \
	MOVQ batch_headers(DI)(CX*8), BX;    \
	MOVQ 8(BX), BX;                      \
	XORQ batch_states(DI)(CX*8), BX;     \
	ORQ  BX, AX;                         \
	NEGQ AX;                             \
	ADCQ R10, R10;                       \
	ADDQ R8, SI;                         \
	INCQ CX;                             \
	JNE  label;                          \
	JMP  done

#define IF_LANES(n, label) CMPQ AX, $n; JEQ label

// func compareKeys(b *batch, n int, keys unsafe.Pointer, stride, lanes uintptr) (unconfirmed uint64)
TEXT ·compareKeys(SB), NOSPLIT, $0-48
	MOVQ b+0(FP), DI
	MOVQ n+8(FP), CX
	MOVQ keys+16(FP), SI
	MOVQ stride+24(FP), R8
	MOVQ lanes+32(FP), AX
	XORL R10, R10

	// CX counts up from -n to zero, so the arrays are indexed from their nth elements.
	LEAQ (DI)(CX*4), R11
	LEAQ (DI)(CX*8), DI
	NEGQ CX

	IF_LANES(2, bytes8)
	IF_LANES(3, bytes12)
	IF_LANES(4, bytes16)
	IF_LANES(5, bytes20)
	IF_LANES(6, bytes24)
	IF_LANES(7, bytes28)
	IF_LANES(8, bytes32)

	COMPARE(bytes4, 4, FIRST_LANE)
	COMPARE(bytes8, 12, FIRST_WORD)
	COMPARE(bytes12, 12, FIRST_WORD; NEXT_LANE(8))
	COMPARE(bytes16, 20, FIRST_WORD; NEXT_WORD(8))
	COMPARE(bytes20, 20, FIRST_WORD; NEXT_WORD(8); NEXT_LANE(16))
	COMPARE(bytes24, 28, FIRST_WORD; NEXT_WORD(8); NEXT_WORD(16))
	COMPARE(bytes28, 28, FIRST_WORD; NEXT_WORD(8); NEXT_WORD(16); NEXT_LANE(24))
	COMPARE(bytes32, 36, FIRST_WORD; NEXT_WORD(8); NEXT_WORD(16); NEXT_WORD(24))

done:
	MOVQ R10, unconfirmed+40(FP)
	RET
