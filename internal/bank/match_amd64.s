//go:build !purego

#include "textflag.h"

// func matchAVX2(marks *Mark, n int, want Mark) (skipped int, matches uint32)
TEXT ·matchAVX2(SB), NOSPLIT, $0-36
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
	TESTL     AX, AX
	JNZ       done
	ADDQ      $32, DX
	SUBQ      $32, CX
	JMP       chunk

last:
	// Keep the low CX bits.
	MOVL $1, BX
	SHLQ CX, BX
	DECQ BX
	ANDL BX, AX

done:
	VZEROUPPER
	MOVQ DX, skipped+24(FP)
	MOVL AX, matches+32(FP)
	RET
