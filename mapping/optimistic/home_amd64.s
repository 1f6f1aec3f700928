//go:build !purego && !race && !invariants

#include "go_asm.h"
#include "textflag.h"

// These are the functions of home.go. A MOV to memory is a release store. They run on
// any amd64: one without TZCNT takes it for BSF, with the same result.
//
// A set of ways has the low bit of each way's byte here. So its trailing zeros are a
// shift to that byte, and times an entry's width they are the entry's offset.

// READ_HOME finds the key's home and reads its header, state first (O3). It leaves
//
//	R8  the table         SI  the header     R11 the state
//	R9  an entry's width  DI  the entries    R12 the control bytes
//	R10 the stripe        DX  lowBits        BX  the key's control byte
//	AX  the ways that match it, and the zero flag if there is none
#define READ_HOME \
	MOVQ    t+0(FP), R8;                \
	MOVQ    h+8(FP), SI;                \
	SHRQ    $32, SI;                    \
	IMULQ   arrays_buckets(R8), SI;     \
	SHRQ    $32, SI;                    \
	MOVQ    SI, R10;                    \
	MOVQ    arrays_stripeShift(R8), CX; \
	SHRQ    CX, R10;                    \
	IMULQ   $const_stripeBytes, R10;    \
	ADDQ    arrays_stripes(R8), R10;    \
	SHLQ    $4, SI;                     \
	MOVQ    arrays_entryWidth(R8), R9;  \
	LEAQ    (SI*4), DI;                 \
	IMULQ   R9, DI;                     \
	ADDQ    arrays_entries(R8), DI;     \
	ADDQ    arrays_headers(R8), SI;     \
	MOVQ    8(SI), R11;                 \
	MOVQ    (SI), R12;                  \
	MOVQ    h+8(FP), BX;                \
	MOVBLZX BX, BX;                     \
	ORL     $const_inUse, BX;           \
	MOVQ    $const_lowBits, DX;        \
	MOVQ    BX, AX;                     \
	IMULQ   DX, AX;                    \
	XORQ    R12, AX;                    \
	SUBQ    DX, AX;                    \
	ANDQ    R12, AX;                    \
	SHRQ    $7, AX;                     \
	ANDQ    DX, AX

#define TOUCH \
	PREFETCHT0 (DI);   \
	PREFETCHT0 64(DI); \
	PREFETCHT0 128(DI)

// FIRST_ENTRY leaves in CX the shift to the first way of AX, and in R13 its entry.
#define FIRST_ENTRY \
	TZCNTQ AX, CX;  \
	MOVQ   CX, R13; \
	IMULQ  R9, R13; \
	ADDQ   DI, R13

// SEARCH compares the key with the entry of each way in AX. It ends at found with the
// registers of FIRST_ENTRY, or jumps to notAtHome.
#define SEARCH \
search:                        \
	FIRST_ENTRY;               \
	WHOLE_WORD(w_A+16(FP), 0); \
	WHOLE_WORD(w_B+24(FP), 1); \
	WHOLE_WORD(w_C+32(FP), 2); \
	WHOLE_WORD(w_D+40(FP), 3); \
	XORL R14, R14;             \
	JMP  last;                 \
next:                          \
	LEAQ -1(AX), CX;           \
	ANDQ CX, AX;               \
	JNE  search;               \
	JMP  notAtHome;            \
last:                          \
	CMPL R14, -8(R13)(R9*8);   \
	JNE  next

// WHOLE_WORD compares word i of the key, unless that is the entry's last.
#define WHOLE_WORD(word, i) \
	MOVQ word, R14;       \
	CMPQ R9, $(i+1);      \
	JEQ  last;            \
	CMPQ R14, (8*i)(R13); \
	JNE  next

// MAY_HAVE_SPILLED sets the carry to the key's filter bit. BTW takes its index modulo 16.
#define MAY_HAVE_SPILLED BTW BX, R11

// TRY_LOCK sets the carry if the stripe was locked already.
#define TRY_LOCK LOCK; BTSQ $0, (R10)

#define UNLOCK(entries) LOCK; ADDQ $(entries*const_oneEntry-const_locked), (R10)

// func insertAtHome(t *arrays, h uint64, w key.Words, slot mapping.Slot) (mapped mapping.Slot, outcome mapping.Outcome)
TEXT ·insertAtHome(SB), NOSPLIT, $0-61
	READ_HOME
	TOUCH
	JNE search

notAtHome:
	MAY_HAVE_SPILLED
	JCS  undecided
	MOVQ R12, AX
	NOTQ AX
	SHRQ $7, AX
	ANDQ DX, AX   // the empty ways
	JEQ  undecided
	FIRST_ENTRY
	SHLQ CX, BX
	ORQ  R12, BX   // the control bytes to be

	TRY_LOCK
	JCS  undecided
	CMPQ R12, (SI)
	JNE  changed
	CMPQ R11, 8(SI)
	JNE  changed

	// The slot takes the last four bytes, which the key's words leave zero.
	MOVQ w_A+16(FP), CX
	MOVQ CX, (R13)
	CMPQ R9, $2
	JLT  publish
	MOVQ w_B+24(FP), CX
	MOVQ CX, 8(R13)
	JEQ  publish
	MOVQ w_C+32(FP), CX
	MOVQ CX, 16(R13)
	CMPQ R9, $4
	JLT  publish
	MOVQ w_D+40(FP), CX
	MOVQ CX, 24(R13)

publish:
	MOVL slot+48(FP), CX
	MOVL CX, -4(R13)(R9*8)
	MOVQ BX, (SI)                        // O1
	UNLOCK(1)
	MOVL CX, mapped+56(FP)
	MOVB $const_inserted, outcome+60(FP)
	RET

	SEARCH
	MOVL -4(R13)(R9*8), CX
	CMPQ R11, 8(SI)                    // O3
	JNE  undecided
	MOVL CX, mapped+56(FP)
	MOVB $const_exists, outcome+60(FP)
	RET

changed:
	UNLOCK(0)

undecided:
	MOVB $const_undecided, outcome+60(FP)
	RET

// func deleteAtHome(t *arrays, h uint64, w key.Words) (slot mapping.Slot, done bool)
TEXT ·deleteAtHome(SB), NOSPLIT, $0-53
	READ_HOME
	JEQ  notAtHome
	TOUCH
	SEARCH
	MOVL -4(R13)(R9*8), AX
	MOVL AX, slot+48(FP)
	MOVQ $~0xff, BX
	ROLQ CX, BX

	TRY_LOCK
	JCS  notDone
	CMPQ R11, 8(SI)
	JNE  changed
	ANDQ (SI), BX   // the control bytes to be
	MOVQ (R10), CX
	SHRQ $1, CX     // the stripe's count
	CMPQ CX, arrays_minPerStripe(R8)
	JCS  sparse

remove:
	MOVQ BX, (SI)              // O1
	MOVQ $const_oneVersion, AX
	ADDQ AX, R11
	MOVQ R11, 8(SI)            // O2
	UNLOCK(-1)
	MOVB $1, done+52(FP)
	RET

sparse: // the rest of mayShrink
	TESTQ BX, BX
	JNE   remove

changed:
	UNLOCK(0)

notDone:
	MOVB $0, done+52(FP)
	RET

notAtHome:
	MOVL  $-1, slot+48(FP)
	MAY_HAVE_SPILLED
	SETCC done+52(FP)
	RET
