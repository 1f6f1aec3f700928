package httpfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
)

// A resource is what a validator holds within (RFC 9110, 8.8.1). Two of them may have one
// size and one validator, and other bytes.
type resource struct{ scheme, host, path, query string }

// resourceAt leaves out the query beside a strong ETag, since a signed link has a new one
// each time.
func (o *object) resourceAt(u *url.URL) resource {
	r := resource{scheme: u.Scheme, host: u.Host, path: u.EscapedPath()}
	if !o.version.hasStrongETag() {
		r.query = u.RawQuery
	}
	return r
}

// destination returns where redirects led a request for u. A URL that only the transport has
// changed, to sign it or to pick a replica, stands for the same resource.
func destination(u *url.URL, response *http.Response) *url.URL {
	if redirected := response.Request.Response != nil; redirected {
		return response.Request.URL
	}
	return u
}

// The routes by which an object is read, in the order in which it may come to take them.
const (
	// byLink follows redirects afresh, since a signed link expires.
	byLink int32 = iota
	// byTarget asks where Open was led. The link has led to another host or query since, which
	// may be a mirror or a new signature, but may be another object.
	byTarget
	// byRenewedLink takes any host and query that the link leads to. The target has refused
	// access, so its signature has expired.
	byRenewedLink
)

// getFromSameResource asks for a range of the resource that was opened.
func (o *object) getFromSameResource(ctx context.Context, first, last int64) (*http.Response, error) {
	for {
		route, u := o.route.Load(), o.url
		if route == byTarget {
			u = o.target
		}
		response, err := o.get(ctx, u, first, last)
		if err != nil {
			return nil, err
		}
		opened, reached := o.resourceAt(o.target), o.resourceAt(destination(u, response))
		switch {
		case route == byTarget && errors.Is(statusError(response.StatusCode), fs.ErrPermission):
			o.route.Store(byRenewedLink)
		case !isSuccess(response), reached == opened, route == byRenewedLink && reached.path == opened.path:
			return response, nil
		case route == byLink && reached.path == opened.path:
			o.route.CompareAndSwap(byLink, byTarget)
		default:
			err = errMoved
		}
		_ = response.Body.Close()
		if err != nil {
			return nil, err
		}
	}
}

// maxRedirects is the limit of a client that has no CheckRedirect.
const maxRedirects = 10

// checkRedirect is the client's, but keeps each URL from the next host: its query may be a
// signature (RFC 9110, 10.1.3).
func (o *object) checkRedirect(next *http.Request, via []*http.Request) error {
	next.Header.Del("Referer")
	switch {
	case o.client.CheckRedirect != nil:
		return o.client.CheckRedirect(next, via)
	case len(via) >= maxRedirects:
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	return nil
}
