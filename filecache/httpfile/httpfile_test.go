package httpfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/filecache"
)

const pageSize, size = 100, 1050

var past = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// A stored is an object as a sound server has it.
type stored struct {
	seed     byte
	size     int
	etag     string
	modified time.Time
}

func (s stored) content() []byte {
	b := make([]byte, s.size)
	_, _ = rand.NewChaCha8([32]byte{s.seed}).Read(b)
	return b
}

func (s stored) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.etag != "" {
		w.Header().Set("ETag", s.etag)
	}
	http.ServeContent(w, r, "", s.modified, bytes.NewReader(s.content()))
}

// heedless serves as if requests had no preconditions.
func heedless(h http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("If-Match")
		r.Header.Del("If-Unmodified-Since")
		h.ServeHTTP(w, r)
	}
}

// A rig is a cache, and a server on the loopback whose URL has credentials in it.
type rig struct {
	t        *testing.T
	cache    *filecache.Cache
	client   *http.Client
	url      string
	handler  atomic.Pointer[http.Handler]
	requests atomic.Int64
}

func newRig(t *testing.T, h http.Handler) *rig {
	r := &rig{t: t}
	r.serve(h)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		(*r.handler.Load()).ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.client = server.Client()
	r.url = strings.Replace(server.URL, "//", "//secretuser:secretword@", 1) + "/object?signature=secret#secret"
	var err error
	r.cache, err = filecache.New(filecache.Config{Bytes: 100 * pageSize, PageSize: pageSize})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.cache.Close()) })
	return r
}

func (r *rig) serve(h http.Handler) { r.handler.Store(&h) }

func (r *rig) tryOpen() (*filecache.File, error) {
	return Open(r.t.Context(), r.cache, r.client, r.url)
}

func (r *rig) open() *filecache.File {
	f, err := r.tryOpen()
	require.NoError(r.t, err)
	return f
}

// readAll opens the URL, reads it in one call and closes it.
func (r *rig) readAll() []byte {
	f := r.open()
	p := make([]byte, f.Size()+1)
	n, err := f.ReadAt(p, 0)
	require.Equal(r.t, io.EOF, err)
	require.NoError(r.t, f.Close())
	return p[:n]
}

func assertFailure(t *testing.T, err error, text string) {
	t.Helper()
	require.ErrorContains(t, err, text)
	assert.NotContains(t, err.Error(), "secret")
	assert.NotErrorIs(t, err, io.EOF)
	cause, ok := errors.AsType[*url.Error](err)
	require.True(t, ok)
	assert.Regexp(t, `^http://[^@]*/object$`, cause.URL)
}

func TestAVersionStaysCachedIfItsValidatorIsStrong(t *testing.T) {
	for name, c := range map[string]struct {
		stored
		requests int64
	}{
		"an ETag":                {stored{etag: `"1"`}, 1},
		"an ETag without quotes": {stored{etag: "1"}, 1},
		"a date":                 {stored{modified: past}, 1},
		"a weak ETag and a date": {stored{etag: `W/"1"`, modified: past}, 1},
		"a weak ETag":            {stored{etag: `W/"1"`}, 2},
		"a date that is not old": {stored{modified: time.Now().Add(time.Hour)}, 2},
		"none":                   {stored{}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			c.size = size
			r := newRig(t, c.stored)
			assert.Equal(t, c.content(), r.readAll())
			assert.EqualValues(t, 2, r.requests.Swap(0))
			assert.Equal(t, c.content(), r.readAll())
			assert.Equal(t, c.requests, r.requests.Load())

			c.seed++
			r.serve(c.stored)
			r.url = strings.Replace(r.url, "signature", "other", 1)
			assert.Equal(t, c.content(), r.readAll(), "another URL is another object")
		})
	}
}

func TestAChangeIsAnErrorAndThenANewFile(t *testing.T) {
	later := past.Add(time.Minute)
	for name, versions := range map[string][2]stored{
		"the ETag":         {{size: size, etag: `"1"`, modified: past}, {size: size, etag: `"2"`, modified: past}},
		"a weak ETag":      {{size: size, etag: `W/"1"`}, {size: size, etag: `W/"2"`}},
		"the ETag is gone": {{size: size, etag: `"1"`}, {size: size}},
		"the date":         {{size: size, modified: past}, {size: size, modified: later}},
		"an earlier date":  {{size: size, modified: later}, {size: size, modified: past}},
		"a larger size":    {{size: size}, {size: 2 * size}},
		"a smaller size":   {{size: size}, {size: 10}},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := versions[0], versions[1]
			after.seed++
			r, p := newRig(t, before), make([]byte, 10)
			f := r.open()
			_, err := f.ReadAt(p, 0)
			require.NoError(t, err)
			for _, h := range []http.Handler{after, heedless(after)} {
				r.serve(h)
				_, err = f.ReadAt(p, 500)
				assertFailure(t, err, "the object has changed")
			}
			assert.Equal(t, after.content(), r.readAll())
			_, err = f.ReadAt(p, 0)
			require.NoError(t, err)
			assert.Equal(t, before.content()[:10], p)
		})
	}
}

func TestWhatARequestSays(t *testing.T) {
	for precondition, s := range map[[2]string]stored{
		{`"1"`, ""}:                        {size: size, etag: `"1"`, modified: past},
		{"", past.Format(http.TimeFormat)}: {size: size, etag: `W/"1"`, modified: past},
	} {
		r := newRig(t, s)
		f := r.open()
		r.serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			header := request.Header.Get
			assert.Equal(t, precondition, [2]string{header("If-Match"), header("If-Unmodified-Since")})
			assert.Equal(t, []string{"bytes=1000-1049", "identity"}, []string{header("Range"), header("Accept-Encoding")})
			_, password, _ := request.BasicAuth()
			assert.Equal(t, []string{"secretword", "signature=secret"}, []string{password, request.URL.RawQuery})
			s.ServeHTTP(w, request)
		}))
		_, err := f.ReadAt(make([]byte, 1), size-1)
		assert.NoError(t, err)
	}
}

// answer is a handler that gives a status, so many bytes, and headers in pairs. In those
// RANGE stands for the range that was asked for.
func answer(status, length int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], strings.ReplaceAll(headers[i+1], "RANGE", strings.TrimPrefix(r.Header.Get("Range"), "bytes=")))
		}
		w.WriteHeader(status)
		_, _ = w.Write(make([]byte, length))
	}
}

func TestTheSmallestObjects(t *testing.T) {
	for name, c := range map[string]struct {
		http.Handler
		want []byte
	}{
		"empty":                   {stored{}, []byte{}},
		"empty, in chunks":        {http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.(http.Flusher).Flush() }), []byte{}},
		"empty, by 416":           {answer(416, 20, "Content-Range", "bytes */0"), []byte{}},
		"empty, by a bare 416":    {answer(416, 20), []byte{}},
		"empty, by 206":           {answer(206, 0, "Content-Range", "bytes 0--1/0"), []byte{}},
		"one byte":                {stored{size: 1}, stored{size: 1}.content()},
		"one byte, and no ranges": {answer(200, 1), []byte{0}},
	} {
		assert.Equal(t, c.want, newRig(t, c.Handler).readAll(), name)
	}
}

// rewritten serves s, and lets change alter each response before it is sent.
func rewritten(s stored, change func(*httptest.ResponseRecorder)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		response := httptest.NewRecorder()
		s.ServeHTTP(response, r)
		change(response)
		maps.Copy(w.Header(), response.Header())
		w.WriteHeader(response.Code)
		_, _ = response.Body.WriteTo(w)
	}
}

func TestARangeUnderStatus200(t *testing.T) {
	s := stored{size: size, etag: `"1"`}
	r := newRig(t, rewritten(s, func(response *httptest.ResponseRecorder) { response.Code = http.StatusOK }))
	assert.Equal(t, s.content(), r.readAll())

	r.serve(rewritten(s, func(response *httptest.ResponseRecorder) {
		response.Code = http.StatusOK
		response.Header().Del("Content-Range")
	}))
	_, err := r.tryOpen()
	assertFailure(t, err, "with no Content-Range")
}

func TestARangeThatComesInParts(t *testing.T) {
	const most = 64
	s := stored{size: size, etag: `"1"`}
	inParts := func(at func(first int) stored) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var first, last int
			_, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
			assert.NoError(t, err)
			r.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", first, min(last, first+most-1)))
			heedless(at(first))(w, r)
		}
	}
	r := newRig(t, inParts(func(first int) stored { return stored{size: size, etag: fmt.Sprintf(`"%d"`, 1+first/most)} }))
	_, err := r.open().ReadAt(make([]byte, 1), 0)
	assertFailure(t, err, "the object has changed")

	r.serve(inParts(func(int) stored { return s }))
	assert.Equal(t, s.content(), r.readAll())
}

func TestValidatorsThatMoveWithTheServersClock(t *testing.T) {
	type response struct {
		etag           string
		modified, date time.Duration // in seconds
	}
	serve := func(a response) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Date", past.Add(a.date*time.Second).Format(http.TimeFormat))
			stored{size: size, etag: a.etag, modified: past.Add(a.modified * time.Second)}.ServeHTTP(w, r)
		}
	}
	for name, c := range map[string]struct {
		opened, later response
		same          bool
	}{
		"just written":                   {response{`W/"1"`, 0, 0}, response{`"1"`, 0, 2}, true},
		"written in the last second":     {response{`W/"1"`, 0, 1}, response{`"1"`, 0, 2}, true},
		"a time that lies ahead":         {response{`W/"1"`, 0, 0}, response{`W/"1"`, 2, 2}, true},
		"a time that has come":           {response{`W/"1"`, 0, 0}, response{`"1"`, 5, 9}, true},
		"written again":                  {response{`W/"1"`, 0, 0}, response{`"2"`, 0, 2}, false},
		"written again, under one ETag":  {response{`W/"1"`, 0, 0}, response{`W/"1"`, 1, 2}, false},
		"written just now, with no ETag": {response{"", 0, 0}, response{"", 2, 2}, false},
		"an ETag that turns weak":        {response{`"1"`, 0, 2}, response{`W/"1"`, 0, 2}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, serve(c.opened))
			f := r.open()
			for i, h := range []http.Handler{serve(c.later), heedless(serve(c.later))} {
				r.serve(h)
				if _, err := f.ReadAt(make([]byte, 1), int64(i)*500); c.same {
					assert.NoError(t, err)
				} else {
					assertFailure(t, err, "the object has changed")
				}
			}
		})
	}
}

func TestFaultsOfAServer(t *testing.T) {
	const contentRange, sound = "Content-Range", "bytes RANGE/1050"
	for name, fault := range map[string]struct {
		handler http.HandlerFunc
		text    string
		is      error
	}{
		"no ranges":           {answer(200, size), "ignores range requests", nil},
		"no Content-Range":    {answer(206, 100), `Content-Range ""`, nil},
		"another range":       {answer(206, 100, contentRange, "bytes 1-100/1050"), `Content-Range "bytes 1-100/1050"`, nil},
		"a longer range":      {answer(206, 100, contentRange, "bytes RANGE1/9000"), "and the size", nil},
		"a reversed range":    {answer(206, 0, contentRange, "bytes 200-199/1050"), "and the size", nil},
		"all, called a range": {answer(200, size, contentRange, sound), "longer than", nil},
		"none, under 200":     {answer(200, 0, contentRange, sound), "cut after 0 of", io.ErrUnexpectedEOF},
		"no size":             {answer(206, 100, contentRange, "bytes RANGE/*"), "and the size", nil},
		"an impossible size":  {answer(206, 100, contentRange, "bytes RANGE/0"), "and the size", nil},
		"a size beyond int64": {answer(206, 100, contentRange, "bytes RANGE/9223372036854775808"), "and the size", nil},
		"compression":         {answer(206, 100, contentRange, sound, "Content-Encoding", "gzip"), `Content-Encoding "gzip"`, nil},
		"a short body":        {answer(206, 0, contentRange, sound), "cut after 0 of", io.ErrUnexpectedEOF},
		"a cut body":          {answer(206, 0, contentRange, sound, "Content-Length", "100"), "cut after 0 of", io.ErrUnexpectedEOF},
		"a long body":         {answer(206, size, contentRange, sound), "longer than", nil},
		"not found":           {answer(404, 0), "404 Not Found", fs.ErrNotExist},
		"forbidden":           {answer(403, 0), "403 Forbidden", fs.ErrPermission},
		"unavailable":         {answer(503, 0), "503 Service Unavailable", nil},
		"a refused range":     {answer(416, 0, contentRange, "bytes */1050"), "416", nil},
		"a bad redirect":      {answer(302, 0, "Location", `/%zz?a=b c"d&signature=secret`), "Location", nil},
		"endless redirects":   {answer(302, 0, "Location", "/next?signature=secret"), "redirects", nil},
		"a hang-up":           {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "connection was closed", io.ErrUnexpectedEOF},
	} {
		t.Run(name, func(t *testing.T) {
			good := stored{size: size, etag: `"1"`}
			r := newRig(t, good)
			r.client.Transport.(*http.Transport).DisableKeepAlives = true // Or else it retries after a hang-up.
			f := r.open()
			r.serve(fault.handler)
			_, atOpen := r.tryOpen()
			_, atRead := f.ReadAt(make([]byte, 10), 200)
			for _, err := range []error{atOpen, atRead} {
				assertFailure(t, err, fault.text)
				if fault.is != nil {
					assert.ErrorIs(t, err, fault.is)
				}
			}
			if !strings.Contains(name, "endless") {
				assert.EqualValues(t, 3, r.requests.Load(), "nothing is retried")
			}
			r.serve(good)
			assert.Equal(t, good.content(), r.readAll(), "nothing of it was cached")
		})
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestATransportsErrorKeepsItsIdentityAndLosesItsURL(t *testing.T) {
	r := newRig(t, stored{})
	r.client = &http.Client{Transport: transportFunc(func(request *http.Request) (*http.Response, error) {
		return nil, fmt.Errorf("%s: giving up: %w", request.URL, context.DeadlineExceeded)
	})}
	_, err := r.tryOpen()
	assertFailure(t, err, "giving up")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	cause, _ := errors.AsType[*url.Error](err)
	assert.True(t, cause.Timeout())
}

func TestBadArguments(t *testing.T) {
	r := newRig(t, stored{size: size})
	_, err := Open(t.Context(), nil, r.client, r.url)
	assert.ErrorContains(t, err, "cache is nil")
	for _, bad := range []string{"", "user:secret@127.0.0.1/object", "http://user:secret/word@127.0.0.1/", r.url + "%zz"} {
		_, err = Open(t.Context(), r.cache, r.client, bad)
		require.ErrorContains(t, err, "malformed")
		assert.NotContains(t, err.Error(), "secret")
	}
	_, err = Open(t.Context(), r.cache, nil, r.url)
	assert.NoError(t, err)
}

func TestARequestEndsWithItsReaderOrItsFile(t *testing.T) {
	r := newRig(t, stored{size: size})
	ctx, cancel := context.WithCancel(t.Context())
	f, err := Open(ctx, r.cache, r.client, r.url)
	require.NoError(t, err)
	cancel()
	_, err = f.ReadAt(make([]byte, 1), 0)
	require.NoError(t, err, "Open's context is for Open alone")

	ctx, cancel = context.WithCancel(t.Context())
	for want, end := range map[error]func(){context.Canceled: cancel, fs.ErrClosed: nil} {
		f, readCtx, ended := r.open(), ctx, make(chan struct{})
		if end == nil {
			readCtx, end = context.Background(), func() { assert.NoError(t, f.Close()) }
		}
		r.serve(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			end()
			<-request.Context().Done()
			close(ended)
		}))
		_, err = f.ReadAtContext(readCtx, make([]byte, 1), 500)
		assert.ErrorIs(t, err, want)
		<-ended
		r.serve(stored{size: size})
	}
}
