package main

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

const boostName = "boost"

//go:embed boost/peer.cc
var boostSource string

// errNoBoost means that the C++ program cannot be built on this machine.
var errNoBoost = errors.New("it needs a 64-bit machine, a C++ compiler and the headers of Boost 1.81 or later " +
	"(Debian: g++ and libboost1.81-dev)")

// A boostPeer is a child process with one boost::unordered_flat_map at a time. It plays
// only when it is asked to, so it takes its turns among the Go tables.
type boostPeer struct {
	dir     string
	process *exec.Cmd
	input   io.WriteCloser
	output  io.Reader
	version uint64
}

// The messages of boost/peer.cc.
type (
	boostRequest struct{ KeyBytes, Entries, Preload, Ops uint64 }
	boostAnswer  struct{ Nanoseconds, Wrong uint64 }
)

// withBoost adds boost's table to the contestants of a script for one goroutine. The
// first call builds the program, or says why this machine cannot.
func withBoost[K comparable](b *bench, s *matrix.Script[K], field []measure.Contestant) ([]measure.Contestant, error) {
	if len(s.Parts) > 1 || b.noBoost {
		return field, nil
	}
	if b.boost == nil {
		b.boost = new(boostPeer)
		switch err := b.boost.start(); {
		case errors.Is(err, errNoBoost):
			b.noBoost = true
			b.printf("\nLeft out: boost::unordered_flat_map.\n  %v\n", err)
			return field, nil
		case err != nil:
			return nil, err
		}
		b.printf("\n%s is boost::unordered_flat_map %d.%d, in C++\n", boostName, b.boost.version/100000, b.boost.version/100%1000)
	}
	request := boostRequest{uint64(unsafe.Sizeof(*new(K))), uint64(s.Entries), uint64(len(s.Preload)), uint64(len(s.Parts[0]))}
	_, err := b.boost.ask(request, bytesOf(s.Preload), bytesOf(s.Parts[0]))
	return append(field, b.boost.contestant(s.WarmUp())), err
}

// bytesOf returns operations as they lie in memory, so that both languages read as much.
func bytesOf[K comparable](ops []matrix.Op[K]) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(ops))), len(ops)*int(unsafe.Sizeof(ops[0])))
}

func (p *boostPeer) start() (err error) {
	compiler := func(source string, args ...string) *exec.Cmd {
		cmd := exec.Command(cmp.Or(os.Getenv("CXX"), "c++"), append(args, "-std=c++17", "-x", "c++", "-")...)
		cmd.Stdin = strings.NewReader(source)
		return cmd
	}
	if bits.UintSize < 64 || compiler("#include <boost/unordered/unordered_flat_map.hpp>\n", "-M").Run() != nil {
		return errNoBoost
	}
	if p.dir, err = os.MkdirTemp("", "bufmap-boost"); err != nil {
		return err
	}
	program := filepath.Join(p.dir, "peer.exe")
	if out, err := compiler(boostSource, "-O3", "-march=native", "-DNDEBUG", "-o", program).CombinedOutput(); err != nil {
		return fmt.Errorf("compiling boost/peer.cc: %w\n%s", err, out)
	}
	process := exec.Command(program)
	// This has glibc ask for transparent huge pages, as our tables do.
	process.Env, process.Stderr = append(os.Environ(), "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"), os.Stderr
	input, inErr := process.StdinPipe()
	output, outErr := process.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	p.process, p.input, p.output = process, input, output
	return binary.Read(output, binary.NativeEndian, &p.version)
}

func (p *boostPeer) ask(request boostRequest, scripts ...[]byte) (answer boostAnswer, err error) {
	err = binary.Write(p.input, binary.NativeEndian, request)
	for i := 0; i < len(scripts) && err == nil; i++ {
		_, err = p.input.Write(scripts[i])
	}
	if err != nil || binary.Read(p.output, binary.NativeEndian, &answer) != nil {
		return answer, errors.New("boost's process has ended") // close says why.
	}
	return answer, check(mapping.Slot(answer.Wrong))
}

// contestant plays on the table that was made last, by the child's own clock.
func (p *boostPeer) contestant(warmUp int) measure.Contestant {
	return elsewhere(boostName, warmUp, func(n int) (time.Duration, error) {
		answer, err := p.ask(boostRequest{Ops: uint64(n)})
		return time.Duration(answer.Nanoseconds), err
	})
}

// close ends as much as was started. p may be nil.
func (p *boostPeer) close() (err error) {
	if p == nil {
		return nil
	}
	if p.process != nil {
		_ = p.input.Close()
		if err = p.process.Wait(); err != nil {
			err = fmt.Errorf("boost's process: %w", err)
		}
	}
	return errors.Join(err, os.RemoveAll(p.dir))
}
