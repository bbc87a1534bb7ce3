// Parks two goroutines in syscalls, and so on their own threads, below inlined calls.
package main

import (
	"os"
	"syscall"
)

type cart struct{ items int }

func park() {
	syscall.Syscall(syscall.SYS_READ, 0, 1, 1)
}

func (c *cart) wait() {
	park()
}

//go:noinline
func (c *cart) pay() {
	c.wait()
	c.items++
}

func visit() {
	new(cart).pay()
}

func main() {
	go visit()
	os.Stdout.WriteString("ready\n")
	visit()
}
