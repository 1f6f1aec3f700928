package httpfile

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// This file finds out which bytes of an object a response has.

// isEmpty reports whether the answer to a request for the first byte is that there is none.
// It may take a byte from a body of unknown length.
func isEmpty(response *http.Response) bool {
	contentRange := response.Header.Get("Content-Range")
	switch status := response.StatusCode; {
	case status == http.StatusRequestedRangeNotSatisfiable:
		return contentRange == "" || strings.HasSuffix(contentRange, "*/0")
	case isWhole(response), isSuccess(response) && strings.HasSuffix(contentRange, "/0"):
		return response.ContentLength == 0 || response.ContentLength < 0 && readBody(response, nil) == nil
	}
	return false
}

func isSuccess(response *http.Response) bool {
	return response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent
}

// isWhole reports whether a response claims to be the whole object. The status alone does
// not tell: rclone's S3 server sends ranges under 200 OK.
func isWhole(response *http.Response) bool {
	return response.StatusCode == http.StatusOK && response.Header.Get("Content-Range") == ""
}

var contentRangeSyntax = regexp.MustCompile(`^(?i:bytes) (\d+)-(\d+)/(\d+)$`)

// checkRange returns how many of the bytes from first to last a response has, and the object's
// size. A server may send only the start of a range (RFC 9110, 15.3.7).
func checkRange(response *http.Response, first, last int64) (length, size int64, err error) {
	switch encoding := response.Header.Get("Content-Encoding"); {
	case !isSuccess(response):
		return 0, 0, statusError(response.StatusCode)
	case encoding != "" && !strings.EqualFold(encoding, "identity"):
		return 0, 0, fmt.Errorf("the server sent Content-Encoding %q, and ranges of that cannot be decoded", encoding)
	case isWhole(response) && first == 0 && response.ContentLength == last+1:
		return last + 1, last + 1, nil
	case isWhole(response):
		return 0, 0, errNoRanges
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
	from, to, size := numbers[0], numbers[1], numbers[2]
	if from != first || to < first || to > last || size <= to {
		return 0, 0, fmt.Errorf("the server sent Content-Range %q; it must have bytes %d-%d and the size", header, first, last)
	}
	return to - from + 1, size, nil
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
