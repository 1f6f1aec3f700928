package httpfile

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"weak"
)

// This file decides which files share their pages.

// name returns the object's name in the cache, given the first response. It is empty if
// the pages are for this file alone.
func (o *object) name(response *http.Response) string {
	if !o.version.isStrong() || !mayShare(response.Header) {
		return ""
	}
	// One client may act for several users in turn, and a date does not tell their files apart.
	var credentials []string
	if sent := response.Request.Header; !o.version.hasStrongETag() {
		credentials = []string{sent.Get("Authorization"), sent.Get("Cookie")}
	}
	return fmt.Sprintf("httpfile %s %q %q %q %q %q",
		clientID(o.client), credentials, o.url, o.resourceAt(o.target), o.version.etag, o.version.modified)
}

// mayShare reports whether a response may serve a request whose headers we do not know
// (RFC 9111, 4.1, 5.2.2.5 and 5.2.2.7). Accept-Encoding is always the same.
func mayShare(header http.Header) bool {
	for _, directive := range listIn(header, "Cache-Control") {
		if directive == "no-store" || directive == "private" || strings.HasPrefix(directive, "private=") {
			return false
		}
	}
	for _, field := range listIn(header, "Vary") {
		if field != "accept-encoding" {
			return false
		}
	}
	return true
}

// listIn returns the members of a list that may span several lines of the header, in lower case.
func listIn(header http.Header, field string) []string {
	list := strings.ToLower(strings.Join(header.Values(field), ","))
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}

// clientIDs maps a weak.Pointer[http.Client] to a string. A client's address would not do
// for its ID: pages outlive the client, and another may then be given that address.
var clientIDs sync.Map

func clientID(client *http.Client) string {
	key := weak.Make(client)
	id, known := clientIDs.LoadOrStore(key, rand.Text())
	if !known {
		runtime.AddCleanup(client, func(key weak.Pointer[http.Client]) { clientIDs.Delete(key) }, key)
	}
	return id.(string)
}
