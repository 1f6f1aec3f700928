// Package lab is the bufmap command, for a program that has strategies or hashes of its own.
//
// A [Command] lists, sweeps, replays and charts them beside this module's, with the same
// workloads, checks and clock. A strategy keeps the rules of package mapping; package
// conformance tests that, and hashfn.Default gives it the hash that ours use.
// examples/cuckoo is a whole program.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/console"
)

// The exit statuses.
const (
	exitOK = iota
	exitFailure
	exitWrongCall
)

// A Command is the whole bufmap command, with these strategies and hashes beside ours.
type Command struct {
	Strategies []Strategy
	Hashes     []Hash
}

// Main is short for Command{Strategies: own}.Main().
func Main(own ...Strategy) { Command{Strategies: own}.Main() }

// Main runs the command on os.Args, and exits. A wrong answer from a table, or a panic
// in a table or a hash, ends it with an error.
func (c Command) Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)   // The first Ctrl-C asks for results, and a second kills.
	signal.Ignore(syscall.SIGPIPE) // A closed stream must not cost the page.
	console.HeedMemoryLimit()
	os.Exit(c.run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// A failure is an error of a command that was called rightly. Any other error is
// a wrong call.
type failure struct{ error }

func (c Command) run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	own := c.additions()
	if err := own.Check(); err != nil {
		console.Complain(stderr, "bufmap: lab.Main: "+err.Error())
		return exitFailure
	}
	root := &cobra.Command{
		Use:   "bufmap",
		Short: "Compare the tables that find which buffer holds a page",
		Example: `  bufmap replay                      rank the strategies on a built-in PostgreSQL trace
  pg_waldump SEG | bufmap replay -   rank them on your own WAL
  bufmap inspect trace.gz            see how large a pool the trace needs
  bufmap sweep --strategy banked --bank-size 8,16,32,64
  bufmap findings --quick            test what PostgreSQL's developers found`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(replayCommand(own), inspectCommand(), sweepCommand(own), findingsCommand(), listCommand(own))
	root.SetArgs(append([]string{}, args...)) // Nil would mean os.Args.
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(explainFlagError)
	refuseUnknownTopics(root)
	fitHelp(root)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	console.Complain(stderr, "bufmap: "+err.Error())
	if errors.As(err, new(failure)) {
		return exitFailure
	}
	_, _ = fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return exitWrongCall
}

// refuseUnknownTopics makes a mistyped word after help or completion a wrong call.
// cobra would print help and succeed, and a shell would read that as its script.
// It must follow SetOut, since the completion command keeps the writer it finds.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = namesOneOf("command", root)
		case "completion":
			cmd.Args = namesOneOf("shell", cmd)
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() } // Only a command that runs has its Args checked.
		}
	}
}

// namesOneOf checks that a first argument is one of parent's commands.
func namesOneOf(kind string, parent *cobra.Command) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			_, err = errtext.Find(kind, args[0], parent.Commands(), (*cobra.Command).Name)
		}
		return err
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version + " " + info.GoVersion
	}
	return "(unknown)"
}
