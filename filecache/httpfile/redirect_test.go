package httpfile

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func host(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func linkTo(target string) http.Handler { return http.RedirectHandler(target, http.StatusFound) }

// assertPage reads one page of f, which must be that of s.
func assertPage(t *testing.T, s stored, f io.ReaderAt, page int) {
	t.Helper()
	p := make([]byte, pageSize)
	_, err := f.ReadAt(p, int64(page*pageSize))
	require.NoError(t, err)
	assert.Equal(t, s.content()[page*pageSize:][:pageSize], p)
}

// The two objects have one size and one validator.
func TestALinkThatMoves(t *testing.T) {
	dated, tagged := stored{size: size, modified: past}, stored{size: size, etag: `"1"`}
	for name, c := range map[string]struct {
		before    stored
		otherHost bool
		from, to  string
		readsFail bool
	}{
		"to another path":            {dated, false, "/v1", "/v2", true},
		"to another path, with ETag": {tagged, false, "/v1", "/v2", true},
		"to another host":            {dated, true, "/v1", "/v1", false},
		"to another host, with ETag": {tagged, true, "/v1", "/v1", false},
		"to another query":           {dated, false, "/data?v=1", "/data?v=2", false},
	} {
		t.Run(name, func(t *testing.T) {
			after := c.before
			after.seed++
			server := host(t, func(w http.ResponseWriter, r *http.Request) {
				if r.RequestURI == c.from {
					c.before.ServeHTTP(w, r)
				} else {
					after.ServeHTTP(w, r)
				}
			})
			r := newRig(t, linkTo(server+c.from))
			f := r.open()
			assertPage(t, c.before, f, 0)

			if c.otherHost {
				server = host(t, after.ServeHTTP)
			}
			r.serve(linkTo(server + c.to))
			if c.readsFail {
				_, err := f.ReadAt(make([]byte, 1), 500)
				assertFailure(t, err, "the object has changed since it was opened: a redirect")
			} else {
				assertPage(t, c.before, f, 5)
			}
			assert.Equal(t, after.content(), r.readAll())
		})
	}
}

func TestALinkWhoseSignaturesExpire(t *testing.T) {
	for _, s := range []stored{{size: size, etag: `"1"`}, {size: size, modified: past}} {
		var signature, requests atomic.Int64
		server := host(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if r.URL.RawQuery == fmt.Sprint(signature.Load()) {
				s.ServeHTTP(w, r)
			} else {
				w.WriteHeader(http.StatusForbidden)
			}
		})
		r := newRig(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			linkTo(fmt.Sprint(server, "/data?", signature.Add(1))).ServeHTTP(w, r)
		}))
		f := r.open()
		assertPage(t, s, f, 0)
		requests.Store(0)
		assertPage(t, s, f, 5)
		assert.EqualValues(t, 1, requests.Load())

		again := r.open()
		requests.Store(0)
		assertPage(t, s, again, 5)
		assert.Equal(t, s.etag != "", requests.Load() == 0, "only an ETag keeps it cached")
	}
}

func TestATransportThatSignsTheQueryIsNoRedirect(t *testing.T) {
	s := stored{size: size, modified: past}
	r := newRig(t, s)
	transport := r.client.Transport
	r.client = &http.Client{Transport: transportFunc(func(request *http.Request) (*http.Response, error) {
		request = request.Clone(request.Context())
		request.URL.RawQuery = fmt.Sprint("signature=", r.requests.Load())
		return transport.RoundTrip(request)
	})}
	assert.Equal(t, s.content(), r.readAll())
}

func TestARedirectGetsNoRefererAndHeedsTheClient(t *testing.T) {
	s := stored{size: size}
	r := newRig(t, linkTo(host(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Referer())
		s.ServeHTTP(w, r)
	})))
	assert.Equal(t, s.content(), r.readAll())

	r.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	_, err := r.tryOpen()
	assertFailure(t, err, "302 Found")
}
