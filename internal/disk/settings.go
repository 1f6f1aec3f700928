package disk

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/errtext"
)

// A settings file says how to read a store's pages, which have no header. It is text
// with a name and a number on each line, of which the first is "version N".
const maxSettingsBytes = 1024

// A Setting is one line of a settings file.
type Setting struct {
	Name     string
	Value    *int
	Min, Max int
}

// ReadSettings fills in settings from a file that has that version, and those lines in
// that order. An editor may have changed its white space, or added a byte order mark.
func ReadSettings(path string, version int, settings ...Setting) error {
	var text []byte
	err := inspect(path, func(f *os.File) (err error) {
		text, err = io.ReadAll(io.LimitReader(f, maxSettingsBytes))
		return err
	})
	if err != nil {
		return err
	}
	words := strings.Fields(strings.TrimPrefix(string(text), "\ufeff"))
	next := func(name string) (value int, err error) {
		if len(words) >= 2 && words[0] == name {
			if value, err = strconv.Atoi(words[1]); err == nil {
				words = words[2:]
				return value, nil
			}
		}
		return 0, fmt.Errorf(`it lacks the line "%s N"`, name)
	}
	found, err := next("version")
	if err == nil && found != version {
		return fmt.Errorf("%s has format version %d; this release reads version %d", path, found, version)
	}
	for i := 0; err == nil && i < len(settings); i++ {
		s := settings[i]
		if *s.Value, err = next(s.Name); err == nil {
			err = errtext.InRange(s.Name, *s.Value, s.Min, s.Max)
		}
	}
	if err == nil && len(words) > 0 {
		err = errors.New("it has more lines than its version does")
	}
	if err != nil {
		return fmt.Errorf("%s is damaged: %w; it holds %.80q; restore it, or correct it and save it as UTF-8", path, err, text)
	}
	return nil
}

// WriteSettings replaces a settings file by a rename, so that a crash leaves the old
// one or the new. The caller syncs the folder.
func (d FS) WriteSettings(path string, version int, settings ...Setting) error {
	draft := path + ".new"
	for _, name := range []string{path, draft} {
		if info, err := os.Stat(name); err == nil && info.Size() > maxSettingsBytes {
			return fmt.Errorf("%s is in the way, and is too large to be a store's settings; move it", name)
		}
	}
	text := fmt.Appendln(nil, "version", version)
	for _, s := range settings {
		text = fmt.Appendln(text, s.Name, *s.Value)
	}
	f, err := d.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(text, 0); err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return d.Rename(draft, path)
}
