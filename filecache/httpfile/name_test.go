package httpfile

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

// In these tests two users' files have one URL, one size and one validator.

func TestClientsShareNoPages(t *testing.T) {
	r := newRig(t, stored{})
	transport := r.client.Transport
	for seed := range byte(20) {
		s := stored{seed: seed, size: size, etag: `"1"`}
		r.serve(s)
		r.client = &http.Client{Transport: transport}
		assert.Equal(t, s.content(), r.readAll())
		runtime.GC() // so that a client may get the address of an earlier one
	}
}

func TestAClientsUsersShareNoPagesByADate(t *testing.T) {
	for _, field := range []string{"Authorization", "Cookie"} {
		r, user := newRig(t, stored{}), ""
		transport := r.client.Transport
		r.client = &http.Client{Transport: transportFunc(func(request *http.Request) (*http.Response, error) {
			request = request.Clone(request.Context())
			request.Header.Set(field, user)
			return transport.RoundTrip(request)
		})}
		for _, user = range []string{"a", "b"} {
			s := stored{seed: user[0], size: size, modified: past}
			r.serve(s)
			assert.Equal(t, s.content(), r.readAll(), field)
		}
	}
}

func TestAServerMayForbidSharing(t *testing.T) {
	for _, c := range []struct {
		field  string
		lines  []string
		shared bool
	}{
		{"Cache-Control", []string{"no-store"}, false},
		{"Cache-Control", []string{"max-age=60", "no-cache,Private"}, false},
		{"Cache-Control", []string{`private="Set-Cookie"`}, false},
		{"Cache-Control", []string{"public, no-cache"}, true},
		{"Vary", []string{"*"}, false},
		{"Vary", []string{"Accept-Encoding", "Cookie"}, false},
		{"Vary", []string{"accept-encoding, Accept-Encoding,"}, true},
	} {
		withHeader := func(response *httptest.ResponseRecorder) { response.Header()[c.field] = c.lines }
		r := newRig(t, rewritten(stored{size: size, etag: `"1"`}, withHeader))
		r.readAll()
		r.requests.Store(0)
		r.readAll()
		assert.Equal(t, c.shared, r.requests.Load() == 1, c)
	}
}
