// Command bufmap compares tables that map pages to buffers, on your own traces
// and your own machine. Run "bufmap --help" for its commands.
package main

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
)

// The exit statuses.
const (
	exitOK = iota
	exitFailure
	exitWrongCall
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // The first Ctrl-C asks for results, and a second kills.
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// A failure is an error of a command that was called rightly. Any other error is
// a wrong call.
type failure struct{ error }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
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
	root.AddCommand(replayCommand(), inspectCommand(), sweepCommand(), findingsCommand(), listCommand())
	root.SetArgs(append([]string{}, args...)) // Nil would mean os.Args.
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(explainFlagError)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	_, _ = fmt.Fprintln(stderr, "bufmap:", err)
	if errors.As(err, new(failure)) {
		return exitFailure
	}
	_, _ = fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return exitWrongCall
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version + " " + info.GoVersion
	}
	return "(unknown)"
}
