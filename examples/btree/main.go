// Command btree is a storage engine in small: a concurrent B+tree of 64-bit keys
// and values, on a buffer pool, a page file and a log. Read it to learn the pool.
//
//	go run ./examples/btree numbers.db fill 1000000
//	go run ./examples/btree numbers.db put 7 700
//	go run ./examples/btree numbers.db get 7
//	go run ./examples/btree numbers.db scan 5 9
//
// A kill or a loss of power loses no committed key, and leaves no half-made split:
// the next command recovers from numbers.db.wal and any numbers.db.wal.old, so keep
// those with the file. Read the code in this order:
//
//  1. node.go lays out a page, and read.go and write.go use the pool.
//  2. log.go logs each change before the pool writes it. segment.go has its files.
//  3. checkpoint.go keeps the log short, and recovery.go redoes it.
//  4. tree.go opens, commits and closes.
//
// Keys are never deleted. There are no transactions, so a crash may keep puts that
// were not committed. A damaged record in numbers.db.wal is taken for the log's end.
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
		if err = t.put(ctx, key, key*key); err == nil && key%10_000 == 9_999 {
			err = t.commit(ctx) // Closing commits the rest.
		}
	}
	return err
}
