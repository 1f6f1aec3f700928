package httpfile

import (
	"net/http"
	"strings"
	"time"
)

// A version is what a response says of which bytes it has. RFC 9110 calls that a validator,
// and a strong one if it changes whenever they do.
type version struct {
	etag string
	// modified is empty beside a strong ETag, since replicas may differ in it.
	modified string
	// date is the time of the response.
	date string
}

func versionOf(response *http.Response) version {
	v := version{etag: response.Header.Get("ETag"), date: response.Header.Get("Date")}
	if !v.hasStrongETag() {
		v.modified = response.Header.Get("Last-Modified")
	}
	return v
}

func (v version) hasStrongETag() bool { return v.etag != "" && !strings.HasPrefix(v.etag, "W/") }

// isStrong takes a date as strong if its second was over when the response was made.
func (v version) isStrong() bool {
	if v.hasStrongETag() {
		return true
	}
	modified, err := http.ParseTime(v.modified)
	if err != nil {
		return false
	}
	date, err := http.ParseTime(v.date)
	return err == nil && date.Sub(modified) >= time.Second
}

// goesByWeakETag reports whether Last-Modified may be only the server's clock, and there is an
// ETag to go by instead. A file whose time lies ahead is sent so (RFC 9110, 8.8.2.1).
func (v version) goesByWeakETag() bool {
	return v.etag != "" && v.modified != "" && v.modified == v.date
}

// matches reports whether a later response has the same bytes. A weak ETag may have turned
// strong, as Apache's does a second after the file was written.
func (v version) matches(later version) bool {
	if v.etag != later.etag {
		return later.hasStrongETag() && v.etag == "W/"+later.etag
	}
	return v.modified == later.modified || v.goesByWeakETag() && later.goesByWeakETag()
}

// require sets the precondition under which a server refuses to send another version.
// If-Range would have it send the whole of that instead. If-Match is never met by a weak
// ETag, and is malformed with one that lacks its quotes.
func (v version) require(header http.Header) {
	switch {
	case strings.HasPrefix(v.etag, `"`):
		header.Set("If-Match", v.etag)
	case v.modified != "" && !v.goesByWeakETag():
		header.Set("If-Unmodified-Since", v.modified)
	}
}
