// Package httpfile opens a URL as a file of a [filecache.Cache], which reads it by HTTP
// range requests. It is apart so that filecache links no net/http.
package httpfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/filecache"
)

// Open asks for the first byte of url, to learn the object's size and version, and
// returns it as a file. ctx is for that request alone. A nil client means
// [http.DefaultClient]. Nothing is retried: that is the client's business, as are
// authorisation and timeouts.
//
// The file's name is the URL and the object's validator, which is a strong ETag, or else
// a Last-Modified at least a second old. So a version that is opened again is still
// cached. An object without such a validator has no name.
//
// Once the object has changed, reads of the pages that are not cached fail. A change shows
// in the ETag, or without a strong one in Last-Modified too, in the size, and in the path
// that redirects lead to. One that keeps all of these cannot be seen.
//
// Errors have no user, password or query of a URL in them. Statuses 404 and 410 match
// [io/fs.ErrNotExist], and 401 and 403 [io/fs.ErrPermission].
func Open(ctx context.Context, cache *filecache.Cache, client *http.Client, url string) (*filecache.File, error) {
	if cache == nil {
		return nil, errors.New("httpfile: the cache is nil")
	}
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil || request.URL.Host == "" {
		// The parser's error quotes the URL, in which the secrets can then not be told apart.
		return nil, errors.New("httpfile: the URL is malformed, or lacks a scheme or a host")
	}
	// Ranges count the bytes as they are sent, so those must be the object's own.
	request.Header.Set("Accept-Encoding", "identity")
	o := &object{client: cmp.Or(client, http.DefaultClient), request: request}
	strong, err := o.probe(ctx)
	if err != nil {
		return nil, failure(request.URL, err)
	}
	var name string
	if strong {
		name = fmt.Sprintf("httpfile %q %q", url, o.version)
	}
	return cache.OpenSource(name, o, o.size)
}

// An object is one version of what a URL serves.
type object struct {
	client  *http.Client
	request *http.Request // all of each request but its range
	size    int64
	version version
}

// probe learns the size and the version, and reports whether the validator is strong. It
// makes a GET, since a signed URL is often good for no other method.
func (o *object) probe(ctx context.Context) (strong bool, err error) {
	response, err := o.get(ctx, 0, 0)
	if err != nil {
		return false, err
	}
	defer func() { _ = response.Body.Close() }()
	// An empty object has no first byte. Servers say so, or ignore the range.
	switch status, contentRange := response.StatusCode, response.Header.Get("Content-Range"); {
	case status == http.StatusRequestedRangeNotSatisfiable && (contentRange == "" || strings.HasSuffix(contentRange, "*/0")),
		status == http.StatusOK && isEmpty(response):
		return false, nil
	}
	if o.size, err = checkRange(response, 0, 0); err != nil {
		return false, err
	}
	o.version = versionOf(response)
	o.version.require(o.request.Header)
	return o.version.isStrong(response), readBody(response, make([]byte, 1))
}

// isEmpty may take a byte from a body of unknown length.
func isEmpty(response *http.Response) bool {
	return response.ContentLength == 0 || response.ContentLength < 0 && readBody(response, nil) == nil
}

// ReadAtContext is called by the cache, and so only for some bytes within the object.
func (o *object) ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error) {
	if err := o.read(ctx, p, offset); err != nil {
		return 0, failure(o.request.URL, err)
	}
	return len(p), nil
}

func (o *object) read(ctx context.Context, p []byte, first int64) error {
	last := first + int64(len(p)) - 1
	response, err := o.get(ctx, first, last)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable:
		return fmt.Errorf("%w: %w", errChanged, statusError(response.StatusCode))
	}
	switch size, err := checkRange(response, first, last); {
	case err != nil:
		return err
	case versionOf(response).path != o.version.path:
		return fmt.Errorf("%w: a redirect now leads to another path", errChanged)
	case versionOf(response) != o.version: // Not every server heeds a precondition.
		return fmt.Errorf("%w: its validator is not the same", errChanged)
	case size != o.size:
		return fmt.Errorf("%w: it had %d bytes, and Content-Range now says %d", errChanged, o.size, size)
	}
	return readBody(response, p)
}

func (o *object) get(ctx context.Context, first, last int64) (*http.Response, error) {
	request := o.request.Clone(ctx)
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", first, last))
	return o.client.Do(request)
}

var contentRangeSyntax = regexp.MustCompile(`^(?i:bytes) (\d+)-(\d+)/(\d+)$`)

// checkRange returns the object's size, if the response is of just the bytes asked for.
func checkRange(response *http.Response, first, last int64) (size int64, err error) {
	switch encoding := response.Header.Get("Content-Encoding"); {
	case response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent:
		return 0, statusError(response.StatusCode)
	case encoding != "" && !strings.EqualFold(encoding, "identity"):
		return 0, fmt.Errorf("the server sent Content-Encoding %q, and ranges of that cannot be decoded", encoding)
	case response.StatusCode == http.StatusOK && first == 0 && response.ContentLength == last+1:
		return last + 1, nil // The range is the whole object.
	case response.StatusCode == http.StatusOK:
		return 0, errors.New("the server ignores range requests: it answered 200 OK, with the whole object")
	}
	header := response.Header.Get("Content-Range")
	numbers := [3]int64{-1, -1, -1}
	if match := contentRangeSyntax.FindStringSubmatch(header); match != nil {
		for i, digits := range match[1:] {
			if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
				numbers[i] = n
			}
		}
	}
	if numbers[0] != first || numbers[1] != last || numbers[2] <= last {
		return 0, fmt.Errorf("the server sent Content-Range %q; it must have bytes %d-%d and the size", header, first, last)
	}
	return numbers[2], nil
}

// readBody fills p with a body that must have just so many bytes.
func readBody(response *http.Response, p []byte) error {
	if n, err := io.ReadFull(response.Body, p); err != nil {
		return fmt.Errorf("the body was cut after %d of %d bytes: %w", n, len(p), err)
	}
	// To reach the end also frees the connection for the next request.
	switch n, err := io.ReadFull(response.Body, make([]byte, 1)); {
	case n > 0:
		return fmt.Errorf("the body is longer than the %d bytes of its Content-Range", len(p))
	case !errors.Is(err, io.EOF):
		return fmt.Errorf("the body was cut before its end: %w", err)
	}
	return nil
}
