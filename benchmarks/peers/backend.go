package main

import (
	"bufio"
	"cmp"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/testutil/pgtest"
)

//go:embed extension
var extension embed.FS

// errNoToolchain means that the extension cannot be built on this machine.
var errNoToolchain = errors.New("the extension needs a C compiler and PostgreSQL's server headers " +
	"(Debian: gcc and postgresql-server-dev-NN)")

// A backend is one connection to a scratch cluster, with the extension loaded.
type backend struct {
	cluster *pgtest.Cluster
	psql    *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Scanner
	stderr  strings.Builder
	version int64
}

// withBackend calls use with a new backend, or says why this machine has none.
func withBackend(b *bench, use func(*backend) error) error {
	pg, err := startBackend()
	if errors.Is(err, pgtest.ErrNotFound) || errors.Is(err, errNoToolchain) {
		b.printf("\nLeft out: a comparison with PostgreSQL's own code.\n  %v\n", err)
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(use(pg), pg.close())
}

func startBackend() (_ *backend, err error) {
	pg := new(backend)
	if pg.cluster, err = pgtest.Start(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, pg.close())
		}
	}()
	library, err := pg.compile()
	if err != nil {
		return nil, err
	}
	psql := pg.cluster.Command("psql", "-XAtq", "-v", "ON_ERROR_STOP=1")
	psql.Stderr = &pg.stderr
	input, inErr := psql.StdinPipe()
	output, outErr := psql.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return nil, err
	}
	if err := psql.Start(); err != nil {
		return nil, err
	}
	pg.psql, pg.input, pg.output = psql, input, bufio.NewScanner(output)
	pg.version, err = pg.ask(fmt.Sprintf(`
		create function bufmap_load_buffers(text, text) returns int8 as %[1]s language c strict;
		create function bufmap_load_relations(text, text) returns int8 as %[1]s language c strict;
		create function bufmap_load_slru(text, text) returns int8 as %[1]s language c strict;
		create function bufmap_slot(int4, int4) returns int8 as %[1]s language c strict;
		create function bufmap_play(int4, int8) returns int8 as %[1]s language c strict;
		show server_version_num`, literal(library)))
	return pg, err
}

// compile builds the extension with the flags that the server was built with.
func (pg *backend) compile() (library string, err error) {
	config, err := exec.Command(pg.cluster.PGConfig(), "--includedir-server", "--cc", "--cppflags", "--cflags").Output()
	lines := strings.SplitN(string(config), "\n", 3)
	if err != nil || len(lines) < 3 {
		return "", errNoToolchain
	}
	headers, args := lines[0], strings.Fields(lines[1]+" "+lines[2])
	_, headerErr := os.Stat(filepath.Join(headers, "postgres.h"))
	if _, err := exec.LookPath(args[0]); err != nil || headerErr != nil {
		return "", errNoToolchain
	}
	library = filepath.Join(pg.cluster.Dir, "bufmap_peer.so")
	if err := os.CopyFS(pg.cluster.Dir, extension); err != nil {
		return "", err
	}
	sources, err := fs.Glob(extension, "extension/*.c")
	if err != nil {
		return "", err
	}
	args = slices.Concat(args, []string{"-shared", "-fPIC", "-I", headers, "-o", library}, sources)
	if runtime.GOOS == "darwin" {
		args = append(args, "-undefined", "dynamic_lookup")
	}
	cc := exec.Command(args[0], args[1:]...)
	cc.Dir = pg.cluster.Dir
	if out, err := cc.CombinedOutput(); err != nil {
		return "", fmt.Errorf("compiling the extension: %w\n%s", err, out)
	}
	return library, os.Chmod(library, 0o755)
}

func literal(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// ask runs statements of which the last, alone, returns a number.
func (pg *backend) ask(sql string) (int64, error) {
	if _, err := io.WriteString(pg.input, sql+";\n"); err != nil || !pg.output.Scan() {
		return 0, errors.New("psql has ended") // close says why.
	}
	return strconv.ParseInt(pg.output.Text(), 10, 64)
}

func (pg *backend) name() string {
	return fmt.Sprintf("PostgreSQL %d.%d", pg.version/10000, pg.version%10000)
}

// lanes are a key as the extension takes it.
type lanes [5]uint32

// loadScript makes the tables of one experiment of the extension, for a script of
// lookups.
func loadScript[K comparable](pg *backend, experiment string, s *matrix.Script[K], lanesOf func(K) lanes) error {
	var paths []string
	for i, ops := range [][]matrix.Op[K]{s.Preload, s.Parts[0]} {
		var records []byte
		for _, op := range ops {
			for _, lane := range lanesOf(op.Key) {
				records = binary.NativeEndian.AppendUint32(records, lane)
			}
			records = binary.NativeEndian.AppendUint32(records, uint32(op.Slot))
		}
		path := filepath.Join(pg.cluster.Dir, "ops"+strconv.Itoa(i))
		if err := cmp.Or(os.WriteFile(path, records, 0o644), os.Chmod(path, 0o644)); err != nil {
			return err
		}
		paths = append(paths, literal(path))
	}
	_, err := pg.ask("select bufmap_load_" + experiment + "(" + strings.Join(paths, ", ") + ")")
	return err
}

// contestant plays on one of the extension's tables, by the server's own clock.
func (pg *backend) contestant(name string, table, warmUp int) measure.Contestant {
	return elsewhere(name, warmUp, func(n int) (time.Duration, error) {
		ns, err := pg.ask(fmt.Sprintf("select bufmap_play(%d, %d)", table, n))
		return time.Duration(ns), err
	})
}

func (pg *backend) close() (err error) {
	if pg.psql != nil {
		_ = pg.input.Close()
		if err = pg.psql.Wait(); err != nil {
			err = fmt.Errorf("psql: %w: %s", err, &pg.stderr)
		}
	}
	return errors.Join(err, pg.cluster.Close())
}
