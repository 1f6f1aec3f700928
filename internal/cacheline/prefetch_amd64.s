//go:build !purego

#include "textflag.h"

// func Prefetch(addresses []uintptr)
TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVQ addresses_base+0(FP), SI
	MOVQ addresses_len+8(FP), CX

next:
	SUBQ       $1, CX
	JLT        done
	MOVQ       (SI), AX
	ADDQ       $8, SI
	PREFETCHT0 (AX)
	JMP        next

done:
	RET
