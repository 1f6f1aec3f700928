// Package pgtest runs a scratch PostgreSQL cluster, version 15 or later, for a
// test ([New]) or a program ([Start]). The cluster lives in a temporary folder,
// has no TCP listener, and ignores the PG variables of the environment. Under
// root it runs as the user postgres or nobody, since PostgreSQL refuses root.
package pgtest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	superuser    = "postgres"
	patience     = time.Minute // for the server to start or stop
	pollInterval = 10 * time.Millisecond
)

// A Cluster is a running scratch server.
type Cluster struct {
	// Dir is the scratch folder, which holds the socket and goes at Close. The
	// server can read world-readable files put here, such as an extension.
	Dir string
	// DataDir is the cluster's data folder, with base, global and pg_xact.
	DataDir string

	bin     string
	owner   owner
	server  *exec.Cmd
	exited  chan struct{} // closed once the server has been waited for
	stopped sync.Once
	stopErr error
}

// Start creates a cluster and starts it. Each setting is "name=value", as for
// postgres -c. It returns [ErrNotFound] if PostgreSQL is not installed.
func Start(settings ...string) (*Cluster, error) {
	bin, err := BinDir()
	if err != nil {
		return nil, err
	}
	owner, err := findOwner()
	if err != nil {
		return nil, err
	}
	// The name is short because a socket's path has about 100 bytes.
	dir, err := os.MkdirTemp("", "pg")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, DataDir: filepath.Join(dir, "data"), bin: bin, owner: owner}
	if err := c.start(settings); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(settings []string) error {
	if err := c.owner.give(c.Dir); err != nil {
		return err
	}
	initdb := c.Command("initdb", "--no-sync", "--auth=trust", "--no-locale", "--encoding=UTF8", "--username="+superuser)
	if _, err := output(initdb); err != nil {
		return err
	}
	return c.serve(nil, settings)
}

// Restart stops the server and starts it again, with an empty pool and only these
// settings. A wrapper, if any, is a command that runs its last arguments in its
// own process, as strace -D does.
func (c *Cluster) Restart(wrapper []string, settings ...string) error {
	if err := c.Stop(); err != nil {
		return err
	}
	c.stopped, c.server = sync.Once{}, nil
	return c.serve(wrapper, settings)
}

func (c *Cluster) serve(wrapper, settings []string) error {
	log, err := os.Create(c.logPath())
	if err != nil {
		return err
	}
	defer log.Close() //nolint:errcheck // only the server writes to it, through its own descriptor

	var args []string
	private := []string{"listen_addresses=", "unix_socket_directories=" + c.Dir}
	for _, s := range slices.Concat([]string{"fsync=off"}, settings, private) {
		args = append(args, "-c", s)
	}
	server := c.Command("postgres", args...)
	if len(wrapper) > 0 {
		if server.Path, err = exec.LookPath(wrapper[0]); err != nil {
			return err
		}
		server.Args = slices.Concat(wrapper, server.Args)
	}
	server.Stdout, server.Stderr = log, log
	if err := c.launch(server); err != nil {
		return err
	}
	return c.awaitReady()
}

// launch starts the server from a thread that lives as long as it does, because
// Linux signals a child when the thread that started it ends.
func (c *Cluster) launch(server *exec.Cmd) error {
	dieWithParent(server)
	started, exited := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		err := server.Start()
		started <- err
		if err == nil {
			_ = server.Wait() // its state is read from ProcessState
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	c.server, c.exited = server, exited
	return nil
}

func (c *Cluster) awaitReady() error {
	deadline := time.After(patience)
	for {
		_, err := c.SQL("SELECT 1")
		if err == nil {
			return nil
		}
		select {
		case <-c.exited:
			return fmt.Errorf("pgtest: the server ended as it started:\n%s", c.log())
		case <-deadline:
			return fmt.Errorf("pgtest: the server did not start in %v: %w\n%s", patience, err, c.log())
		case <-time.After(pollInterval):
		}
	}
}

// Command prepares one of PostgreSQL's programs, such as pgbench or pg_waldump,
// to run as the cluster's owner with an environment that names this cluster.
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.bin, program), args...)
	cmd.Dir = c.Dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	cmd.Env = append(cmd.Env, "HOME="+c.Dir, "LC_ALL=C",
		"PGDATA="+c.DataDir, "PGHOST="+c.Dir, "PGUSER="+superuser, "PGDATABASE=postgres")
	c.owner.runAs(cmd)
	return cmd
}

// PGConfig returns the path of the pg_config that matches the server, for
// building an extension.
func (c *Cluster) PGConfig() string { return filepath.Join(c.bin, "pg_config") }

// SQL runs a psql script in one session, and stops at its first error. It
// returns the rows, one a line, with "|" between columns and no last newline.
func (c *Cluster) SQL(script string) (string, error) {
	psql := c.Command("psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1")
	psql.Stdin = strings.NewReader(script)
	return output(psql)
}

// Stop shuts the server down cleanly, so that everything is in its files, and
// leaves them in place. Later calls do nothing.
func (c *Cluster) Stop() error {
	c.stopped.Do(func() {
		if c.server == nil {
			return
		}
		_ = c.server.Process.Signal(os.Interrupt) // a fast shutdown; it fails only if the server has ended
		select {
		case <-c.exited:
		case <-time.After(patience):
			_ = c.server.Process.Kill() // likewise
			<-c.exited
		}
		if state := c.server.ProcessState; !state.Success() {
			c.stopErr = fmt.Errorf("pgtest: the server ended with %v:\n%s", state, c.log())
		}
	})
	return c.stopErr
}

// Close stops the server and removes its folder.
func (c *Cluster) Close() error { return errors.Join(c.Stop(), os.RemoveAll(c.Dir)) }

func (c *Cluster) logPath() string { return filepath.Join(c.Dir, "server.log") }

func (c *Cluster) log() string {
	text, err := os.ReadFile(c.logPath())
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("pgtest: %s: %w: %s", filepath.Base(cmd.Path), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
