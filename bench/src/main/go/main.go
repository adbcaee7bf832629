// The Go peer. Each line of input is "step size", and each answer is "nanoseconds result".
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"time"
)

var steps = map[string]func(size int) int{
	"pingpong": pingpong,
	"spsc":     func(items int) int { return pairs(1, items) },
	"mpmc":     func(items int) int { return pairs(4, items) },
	"select4":  select4,
	"spawn":    spawn,
	"skynet":   skynet,
	"mutex":    mutex,
	"rwmutex":  rwmutex,
	"pool":     pool,
	"context":  contexts,
	"timers":   timers,
	"park":     park,
	"release":  release,
	"heap":     heap,
	"busy":     busy,
	"lateness": lateness,
	"serve":    serve,
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var name string
		var size int
		if _, err := fmt.Sscan(lines.Text(), &name, &size); err != nil || steps[name] == nil {
			log.Fatalf("no such step: %q", lines.Text())
		}
		start := time.Now()
		result := steps[name](size)
		fmt.Println(time.Since(start).Nanoseconds(), result)
	}
}
