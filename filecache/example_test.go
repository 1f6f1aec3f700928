package filecache_test

import (
	"fmt"
	"io"
	"strings"

	"github.com/bufmap/bufmap/filecache"
)

func Example() {
	// This stands for something slow, such as an object in a store.
	source := strings.NewReader(strings.Repeat("0123456789", 100_000))

	cache, err := filecache.New(filecache.Config{Bytes: 16 << 20})
	if err != nil {
		panic(err)
	}
	defer func() { _ = cache.Close() }()
	file, err := cache.Open(source, source.Size())
	if err != nil {
		panic(err)
	}

	var reader io.ReaderAt = file // for zip.NewReader, say
	p := make([]byte, 4)
	for _, offset := range []int64{500_000, 500_103, 500_206} {
		if _, err := reader.ReadAt(p, offset); err != nil {
			panic(err)
		}
		fmt.Println(string(p))
	}
	fmt.Println("calls of the source:", cache.Stats().SourceCalls)
	// Output:
	// 0123
	// 3456
	// 6789
	// calls of the source: 1
}
