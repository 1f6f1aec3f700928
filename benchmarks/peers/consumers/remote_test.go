package consumers

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/filecache"
)

var delay = flag.Duration("delay", 200*time.Microsecond, "the server's wait before each response")

// A remote is a file that is read by range requests to a server on the loopback.
type remote struct {
	server          *httptest.Server
	requests, bytes atomic.Int64
}

func serve(t *testing.T, content []byte) *remote {
	r := new(remote)
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		time.Sleep(*delay)
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(content))
	}))
	r.server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 64
	t.Cleanup(r.server.Close)
	return r
}

func (r *remote) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	request, err := http.NewRequest(http.MethodGet, r.server.URL, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1))
	response, err := r.server.Client().Do(request)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusPartialContent:
	case http.StatusRequestedRangeNotSatisfiable:
		return 0, io.EOF
	default:
		return 0, fmt.Errorf("the server answered %s", response.Status)
	}
	n, err := io.ReadFull(response.Body, p[:min(int64(len(p)), response.ContentLength)])
	r.bytes.Add(int64(n))
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// compare has a consumer read the content without a cache, through one that holds it
// all and through one that does not. It must get the wanted result each time.
func compare[T any](t *testing.T, content []byte, want T, consume func(file io.ReaderAt, size int64) (T, error)) {
	r, size := serve(t, content), int64(len(content))
	t.Logf("the file has %d KiB", size>>10)
	run := func(name string, file io.ReaderAt, finish func() error) (requests int64) {
		start := time.Now()
		got, err := consume(file, size)
		elapsed := time.Since(start)
		require.NoError(t, err, name)
		require.NoError(t, finish(), name)
		assert.True(t, assert.ObjectsAreEqual(want, got), "%s: the result is wrong", name)
		requests = r.requests.Swap(0)
		t.Logf("%-22s %5d requests %6d KiB %6d ms", name, requests, r.bytes.Swap(0)>>10, elapsed.Milliseconds())
		return requests
	}
	open := func(bytes int64) *filecache.File {
		cache, err := filecache.New(filecache.Config{Bytes: bytes})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, cache.Close()) })
		file, err := cache.Open(r, size)
		require.NoError(t, err)
		return file
	}
	nothing := func() error { return nil }
	uncached := run("no cache", r, nothing)
	large, small := open(2*size), open(size/4)
	assert.Less(t, run("cold cache", large, nothing), uncached/4)
	assert.Zero(t, run("warm cache", large, large.Close))
	assert.Less(t, run("cold, a quarter's room", small, small.Close), uncached)
}
