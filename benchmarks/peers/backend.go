package main

import (
	"bufio"
	"cmp"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/testutil/pgtest"
	"github.com/bufmap/bufmap/mapping"
)

//go:embed extension/bufmap_peer.c
var extensionSource string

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
		create function bufmap_load(text, text) returns int8 as %[1]s language c strict;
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
	args = append(args, "-shared", "-fPIC", "-I", headers, "-o", library, "-x", "c", "-")
	if runtime.GOOS == "darwin" {
		args = append(args, "-undefined", "dynamic_lookup")
	}
	cc := exec.Command(args[0], args[1:]...)
	cc.Stdin = strings.NewReader(extensionSource)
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

// load gives the server's tables a script of lookups.
func (pg *backend) load(s *matrix.Script[mapping.Tag]) error {
	var paths []string
	for i, ops := range [][]matrix.Op[mapping.Tag]{s.Preload, s.Parts[0]} {
		var records []byte
		for _, op := range ops {
			k := op.Key
			for _, lane := range [...]uint32{k.Tablespace, k.Database, k.Relation, k.Fork, k.Block, uint32(op.Slot)} {
				records = binary.NativeEndian.AppendUint32(records, lane)
			}
		}
		path := filepath.Join(pg.cluster.Dir, "ops"+strconv.Itoa(i))
		if err := cmp.Or(os.WriteFile(path, records, 0o644), os.Chmod(path, 0o644)); err != nil {
			return err
		}
		paths = append(paths, literal(path))
	}
	_, err := pg.ask("select bufmap_load(" + strings.Join(paths, ", ") + ")")
	return err
}

// contestant plays on one of the extension's tables, by the server's own clock.
func (pg *backend) contestant(name string, table, warmUp int) measure.Contestant {
	var clock time.Duration
	return measure.Contestant{
		Name:   name,
		WarmUp: warmUp,
		Clock:  func() time.Duration { return clock },
		Run: func(n int) (int, error) {
			ns, err := pg.ask(fmt.Sprintf("select bufmap_play(%d, %d)", table, n))
			clock += time.Duration(ns)
			return n, err
		},
	}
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
