//go:build !purego

#include "textflag.h"

// func matchAVX2(marks *Mark, n int, want Mark) (skipped int, matches uint64)
TEXT ·matchAVX2(SB), NOSPLIT, $0-40
	MOVQ         marks+0(FP), SI
	MOVQ         n+8(FP), CX     // marks left
	MOVBLZX      want+16(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	XORL         DX, DX          // marks skipped

chunk:
	VPCMPEQB  (SI)(DX*1), Y0, Y1
	VPMOVMSKB Y1, AX
	CMPQ      CX, $32
	JLE       last

	// A second vector costs less than a branch on which of the two matched.
	VPCMPEQB  32(SI)(DX*1), Y0, Y1
	VPMOVMSKB Y1, BX
	SHLQ      $32, BX
	ORQ       BX, AX
	CMPQ      CX, $64
	JLE       last
	TESTQ     AX, AX
	JNZ       done
	ADDQ      $64, DX
	SUBQ      $64, CX
	JMP       chunk

last:
	// Keep the low CX bits. A shift by -CX is one by 64-CX.
	MOVQ $-1, BX
	NEGL CX
	SHRQ CX, BX
	ANDQ BX, AX

done:
	VZEROUPPER
	MOVQ DX, skipped+24(FP)
	MOVQ AX, matches+32(FP)
	RET
