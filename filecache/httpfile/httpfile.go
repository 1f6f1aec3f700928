// Package httpfile opens a URL as a file of a [filecache.Cache], which reads it by HTTP
// range requests. It is apart so that filecache links no net/http.
package httpfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/bufmap/bufmap/filecache"
)

// Open asks for the first byte of url, to learn the object's size and version, and
// returns it as a file. ctx is for that request alone. A nil client means
// [http.DefaultClient]. No failure is retried: that is the client's business, as are
// authorisation and timeouts.
//
// A version that is opened again with the same client and URL is still cached, if it has a
// strong ETag, or a Last-Modified at least a second old. Give each user a client of their
// own. Nothing is shared where the server says no-store or private, or sends a Vary beyond
// Accept-Encoding.
//
// Once the object has changed, reads of the pages that are not cached fail. A change shows
// in the ETag, or without a strong one in Last-Modified too, in the size, and in the path
// that redirects lead to. One that keeps all of these cannot be seen.
//
// Errors have no user, password or query of a URL in them, and a redirect is followed with
// no Referer. Statuses 404 and 410 match [io/fs.ErrNotExist], and 401 and 403
// [io/fs.ErrPermission].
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
	o := &object{client: cmp.Or(client, http.DefaultClient), url: request.URL, header: http.Header{"Accept-Encoding": {"identity"}}}
	name, err := o.probe(ctx)
	if err != nil {
		return nil, failure(o.url, err)
	}
	return cache.OpenSource(name, o, o.size)
}

// An object is one version of what a URL serves.
type object struct {
	client  *http.Client
	url     *url.URL
	header  http.Header // of each request, but for its range
	size    int64
	version version
	target  *url.URL // where redirects led at Open
	route   atomic.Int32
}

// probe learns the size and the version, and returns the object's name in the cache. It
// makes a GET, since a signed URL is often good for no other method.
func (o *object) probe(ctx context.Context) (name string, err error) {
	response, err := o.get(ctx, o.url, 0, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if isEmpty(response) {
		return "", nil
	}
	if _, o.size, err = checkRange(response, 0, 0); err != nil {
		return "", err
	}
	if err := readBody(response, make([]byte, 1)); err != nil {
		return "", err
	}
	o.version, o.target = versionOf(response), destination(o.url, response)
	o.version.require(o.header)
	if isWhole(response) {
		err = o.checkOneByte(ctx)
	}
	return o.name(response), err
}

// checkOneByte tells an object of one byte from a range that was sent as if it were all.
func (o *object) checkOneByte(ctx context.Context) error {
	response, err := o.get(ctx, o.url, 0, 1)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	_, size, err := checkRange(response, 0, 0)
	if err == nil && size != 1 {
		err = errNoRanges
	}
	return err
}

// ReadAtContext is called by the cache, and so only for some bytes within the object.
func (o *object) ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error) {
	for done := 0; done < len(p); {
		n, err := o.read(ctx, p[done:], offset+int64(done))
		if err != nil {
			return done, failure(o.url, err)
		}
		done += n
	}
	return len(p), nil
}

// read fills as much of p as one response has.
func (o *object) read(ctx context.Context, p []byte, first int64) (int, error) {
	last := first + int64(len(p)) - 1
	response, err := o.getFromSameResource(ctx, first, last)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable:
		return 0, fmt.Errorf("%w: %w", errChanged, statusError(response.StatusCode))
	}
	length, size, err := checkRange(response, first, last)
	switch {
	case err != nil:
		return 0, err
	case !o.version.matches(versionOf(response)): // Not every server heeds a precondition.
		return 0, fmt.Errorf("%w: its validator is not the same", errChanged)
	case size != o.size:
		return 0, fmt.Errorf("%w: it had %d bytes, and Content-Range now says %d", errChanged, o.size, size)
	}
	return int(length), readBody(response, p[:length])
}

func (o *object) get(ctx context.Context, u *url.URL, first, last int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = o.header.Clone()
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", first, last))
	client := *o.client
	client.CheckRedirect = o.checkRedirect
	response, err := client.Do(request)
	if err == nil && response.Request == nil { // as a transport of the caller's may leave it
		response.Request = request
	}
	return response, err
}
