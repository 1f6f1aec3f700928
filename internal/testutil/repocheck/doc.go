// Package repocheck has only tests, of what no one package can see: the import
// floors, the public API, the build tags and what the compiler inlines. They run
// the go command.
package repocheck
