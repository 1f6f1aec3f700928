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
	// modified is empty beside a strong ETag, since mirrors may differ in it.
	modified string
	// A validator says nothing across objects, so path is the one that redirects led to.
	// Their query is left out, since it is often a new signature each time.
	path string
}

func versionOf(response *http.Response) version {
	v := version{etag: response.Header.Get("ETag")}
	if !v.hasStrongETag() {
		v.modified = response.Header.Get("Last-Modified")
	}
	if response.Request != nil {
		v.path = response.Request.URL.Path
	}
	return v
}

func (v version) hasStrongETag() bool { return v.etag != "" && !strings.HasPrefix(v.etag, "W/") }

// isStrong takes a date as strong if its second was over when the response was made.
func (v version) isStrong(response *http.Response) bool {
	if v.hasStrongETag() {
		return true
	}
	modified, err := http.ParseTime(v.modified)
	if err != nil {
		return false
	}
	date, err := http.ParseTime(response.Header.Get("Date"))
	return err == nil && date.Sub(modified) >= time.Second
}

// require sets the precondition under which a server refuses to send another version.
// If-Range would have it send the whole of that instead. If-Match is never met by a weak
// ETag, and is malformed with one that lacks its quotes.
func (v version) require(header http.Header) {
	switch {
	case strings.HasPrefix(v.etag, `"`):
		header.Set("If-Match", v.etag)
	case v.modified != "":
		header.Set("If-Unmodified-Since", v.modified)
	}
}
