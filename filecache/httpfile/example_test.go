package httpfile_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/bufmap/bufmap/filecache"
	"github.com/bufmap/bufmap/filecache/httpfile"
)

func Example() {
	server := serveArchive("a.txt", "b.txt")
	defer server.Close()

	cache, err := filecache.New(filecache.Config{})
	check(err)
	defer func() { _ = cache.Close() }()
	file, err := httpfile.Open(context.Background(), cache, http.DefaultClient, server.URL)
	check(err)
	archive, err := zip.NewReader(file, file.Size())
	check(err)

	for _, member := range archive.File {
		fmt.Println(member.Name)
	}
	// Output:
	// a.txt
	// b.txt
}

func serveArchive(members ...string) *httptest.Server {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range members {
		_, err := w.Create(name)
		check(err)
	}
	check(w.Close())
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(archive.Bytes()))
	}))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
