// Command btree is a storage engine in small: a concurrent B+tree of 64-bit keys
// and values, on a buffer pool and a page file. Read it to learn the pool.
//
//	go run ./examples/btree numbers.db fill 1000000
//	go run ./examples/btree numbers.db put 7 700
//	go run ./examples/btree numbers.db get 7
//	go run ./examples/btree numbers.db scan 5 9
//
// node.go lays out a page, read.go and write.go use the pool, and tree.go opens
// and closes it.
//
// It has no log. The file is whole after a close, but a crash can leave half a
// split in it, and nothing repairs that. Keys are never deleted.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
)

const usage = "usage: btree FILE (get KEY | put KEY VALUE | scan FIRST LAST | fill COUNT)"

// operands is how many numbers each command takes.
var operands = map[string]int{"get": 1, "put": 2, "scan": 2, "fill": 1}

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	if len(args) < 3 || len(args)-2 != operands[args[1]] {
		return errors.New(usage)
	}
	var n [2]uint64
	for i, text := range args[2:] {
		if n[i], err = strconv.ParseUint(text, 10, 64); err != nil {
			return fmt.Errorf("%q is not a whole number of 64 bits", text)
		}
	}
	t, err := open(ctx, args[0], 4096)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.close()) }()

	switch args[1] {
	case "get":
		value, found, err := t.get(ctx, n[0])
		if err == nil && !found {
			err = fmt.Errorf("there is no key %d", n[0])
		} else if err == nil {
			_, err = fmt.Fprintln(out, value)
		}
		return err
	case "put":
		return t.put(ctx, n[0], n[1])
	case "scan":
		return t.scan(ctx, n[0], n[1], func(key, value uint64) error {
			_, err := fmt.Fprintln(out, key, value)
			return err
		})
	}
	for key := uint64(0); key < n[0] && err == nil; key++ { // fill, with squares
		err = t.put(ctx, key, key*key)
	}
	return err
}
