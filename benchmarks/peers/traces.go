package main

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A pageTrace is a sequence of page numbers.
type pageTrace struct {
	name string
	refs []uint64
}

// pageTraces reads the folder that -traces names, or else makes some up.
func (b *bench) pageTraces() (traces []pageTrace, err error) {
	if b.traces == "" {
		return syntheticTraces(uint64(10*b.sizes[0]), b.timing.Seed), nil
	}
	entries, err := os.ReadDir(b.traces)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".gz"); ok {
			path := filepath.Join(b.traces, entry.Name())
			refs, err := readPageNumbers(path)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			traces = append(traces, pageTrace{strings.TrimSuffix(name, ".txt"), refs})
		}
	}
	if len(traces) == 0 {
		return nil, fmt.Errorf("%s has no file whose name ends in .gz", b.traces)
	}
	return traces, nil
}

func readPageNumbers(path string) (refs []uint64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It was only read.
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		n, err := strconv.ParseUint(strings.TrimSpace(lines.Text()), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("line %d: %q is no page number", len(refs)+1, lines.Text())
		}
		refs = append(refs, n)
	}
	if lines.Err() == nil && len(refs) == 0 {
		return nil, errors.New("the trace is empty")
	}
	return refs, lines.Err()
}

// syntheticTraces go over so many pages, with ten references for each.
func syntheticTraces(pages, seed uint64) []pageTrace {
	random := rand.New(rand.NewPCG(seed, 0))
	zipf := rand.NewZipf(random, 1.01, 1, pages-1)
	trace := func(name string, ref func(i uint64) uint64) pageTrace {
		refs := make([]uint64, 10*pages)
		for i := range refs {
			refs[i] = ref(uint64(i))
		}
		return pageTrace{name, refs}
	}
	return []pageTrace{
		trace("zipf", func(uint64) uint64 { return zipf.Uint64() }),
		trace("loop", func(i uint64) uint64 { return i % pages }),
		trace("zipf and loop", func(i uint64) uint64 {
			if i%2 == 0 {
				return zipf.Uint64()
			}
			return pages + i/2%pages
		}),
		trace("moving set", func(i uint64) uint64 { return i/pages*(pages/10) + random.Uint64N(pages/10) }),
	}
}
