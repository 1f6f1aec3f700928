package httpfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/bufmap/bufmap/filecache/internal/eof"
)

var (
	errChanged  = errors.New("the object has changed since it was opened")
	errMoved    = fmt.Errorf("%w: a redirect now leads to another object", errChanged)
	errNoRanges = errors.New("the server ignores range requests: it answered 200 OK, with no Content-Range")
)

// A statusError is a response's status code. The server's own wording may quote the URL.
type statusError int

func (e statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e))))
}

func (e statusError) Is(target error) bool {
	switch e {
	case http.StatusNotFound, http.StatusGone:
		return target == fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == fs.ErrPermission
	}
	return false
}

// failure names the URL beside the cause, without what may be credentials.
func failure(u *url.URL, cause error) error {
	if e, ok := cause.(*url.Error); ok { //nolint:errorlint // It is the client's own wrapping that is replaced.
		cause = e.Err
		if errors.Is(cause, io.EOF) {
			cause = fmt.Errorf("the connection was closed: %w", cause)
		}
	}
	public := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
	return fmt.Errorf("httpfile: %w", &url.Error{Op: "Get", URL: public.String(), Err: redacted{eof.Unexpected(cause)}})
}

// A redacted error leaves the user, the password and the query out of any URL in its text.
// A redirect's or a transport's error may quote one.
type redacted struct{ error }

// The query of a malformed URL, which is then in quotes, may have spaces.
var credentials = regexp.MustCompile(`(//)[^/\s"]*@|\?(?:[^"\\]|\\.)*(")|\?\S+`)

func (e redacted) Error() string { return credentials.ReplaceAllString(e.error.Error(), "$1$2") }

func (e redacted) Unwrap() error { return e.error }

// Timeout is what [url.Error] asks its cause.
func (e redacted) Timeout() bool {
	var cause interface{ Timeout() bool }
	return errors.As(e.error, &cause) && cause.Timeout()
}
