package consumers

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// Every member of an archive is extracted.
func TestZip(t *testing.T) {
	var archive bytes.Buffer
	w, members, random := zip.NewWriter(&archive), make(map[string][]byte), rand.NewChaCha8([32]byte{})
	for i := range 200 {
		name, content := fmt.Sprintf("folder/%d.bin", i), make([]byte, random.Uint64()%40_000)
		_, _ = random.Read(content)
		member, err := w.Create(name)
		require.NoError(t, err)
		_, err = member.Write(content)
		require.NoError(t, err)
		members[name] = content
	}
	require.NoError(t, w.Close())

	compare(t, archive.Bytes(), members, func(file io.ReaderAt, size int64) (map[string][]byte, error) {
		r, err := zip.NewReader(file, size)
		if err != nil {
			return nil, err
		}
		extracted := make(map[string][]byte)
		for _, member := range r.File {
			if extracted[member.Name], err = fs.ReadFile(r, member.Name); err != nil {
				return nil, err
			}
		}
		return extracted, nil
	})
}
