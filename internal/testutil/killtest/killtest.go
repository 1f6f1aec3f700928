// Package killtest runs the current test again in a child process, and kills
// the child at a random moment. The child acknowledges what it holds to be
// durable, and the parent checks that all of that survived:
//
//	func TestKilled(t *testing.T) {
//		if child, ok := killtest.AsChild(); ok {
//			for n := 0; ; n++ {
//				// Write item n under child.Dir, and flush it.
//				child.Ack("%d", n)
//			}
//		}
//		dir := t.TempDir()
//		for seed := range uint64(10) {
//			for _, ack := range killtest.Run(t, dir, seed, 20) {
//				// Check that the item is there.
//			}
//		}
//	}
//
// A kill loses what the process held, not what the kernel did. To test the
// order of syncs, record them with a hook of package disk.
package killtest

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	dirVariable  = "BUFMAP_KILLTEST_DIR"
	seedVariable = "BUFMAP_KILLTEST_SEED"
	ackPrefix    = "killtest ack: "
	patience     = time.Minute // for a child to reach its last acknowledgement
)

// A Child is the process that will be killed.
type Child struct {
	// Dir and Seed are those given to Run.
	Dir  string
	Seed uint64
}

// AsChild reports whether this process was started by [Run]. If so the test
// must work until it is killed. A child whose parent has gone exits.
func AsChild() (Child, bool) {
	seed, err := strconv.ParseUint(os.Getenv(seedVariable), 10, 64)
	if err != nil {
		return Child{}, false
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends when the parent does
		os.Exit(1)
	}()
	return Child{Dir: os.Getenv(dirVariable), Seed: seed}, true
}

// Ack sends the parent one line, formatted as by [fmt.Sprintf]. Many goroutines
// may call it at once.
func (Child) Ack(format string, args ...any) {
	fmt.Print(ackPrefix + fmt.Sprintf(format, args...) + "\n")
}

// Run starts t's test in a child, waits for 1 to maxAcks acknowledgements and
// a little longer, both chosen by seed, and kills it. It returns, in order, all
// that the child acknowledged, which may be more than maxAcks. It fails the test
// if the child stalls, ends by itself or reports a data race.
func Run(t *testing.T, dir string, seed uint64, maxAcks int) []string {
	t.Helper()
	cmd := Command(t)
	cmd.Env = append(cmd.Env, dirVariable+"="+dir, seedVariable+"="+strconv.FormatUint(seed, 10))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		_, err = cmd.StdinPipe() // held open until Wait
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}

	rng := rand.New(rand.NewPCG(seed, 0))
	want, phase := 1+rng.IntN(maxAcks), rng.Float64()
	kill := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }) // fails only if it has ended
	acks, other := listen(stdout, want, func(gap time.Duration) {
		kill.Reset(time.Duration(phase * float64(gap)))
	})
	endedByItself := kill.Stop()
	_ = cmd.Wait() // a kill is an error
	other += stderr.String()

	if endedByItself || len(acks) < want || strings.Contains(other, "DATA RACE") || strings.Contains(other, "--- FAIL") {
		t.Fatalf("killtest: seed %d: the child failed, with %d of %d acknowledgements and %v:\n%s",
			seed, len(acks), want, cmd.ProcessState, other)
	}
	return acks
}

// listen reads the child's output to its end. At acknowledgement number want it
// calls reached with the mean time that one took, so that the kill can fall
// anywhere in the child's cycle of work, however fast the disk is.
func listen(stdout io.Reader, want int, reached func(gap time.Duration)) (acks []string, other string) {
	lines, start := bufio.NewReader(stdout), time.Now()
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return acks, other // a line cut short by the kill acknowledges nothing
		}
		ack, ok := strings.CutPrefix(line, ackPrefix)
		if !ok {
			other += line
			continue
		}
		acks = append(acks, strings.TrimSuffix(ack, "\n"))
		if len(acks) == want {
			reached(time.Since(start) / time.Duration(want))
		}
	}
}
