// Stacks that grow and move, and calls that sleep and wake on other threads.
package main

import (
	"fmt"
	"sync"
	"time"
)

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

//go:noinline
func serve(id int) int {
	time.Sleep(20 * time.Millisecond)
	return id + 100
}

func main() {
	var group sync.WaitGroup
	for id := 0; id < 20; id++ {
		group.Add(1)
		go func(id int) {
			defer group.Done()
			serve(id)
		}(id)
	}
	group.Wait()
	fmt.Println(descend(9999))
}
