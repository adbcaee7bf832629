// The Go peer. Each line of input is "step size", and each answer is "nanoseconds result...".
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"runtime"
	"time"
)

var steps = map[string]func(size int) int{
	"pingpong":  pingpong,
	"spsc":      func(items int) int { return pairs(1, items) },
	"mpmc":      func(items int) int { return pairs(4, items) },
	"select4":   select4,
	"spawn":     spawn,
	"skynet":    skynet,
	"mutex":     mutex,
	"rwmutex":   rwmutex,
	"pool":      pool,
	"context":   contexts,
	"timers":    timers,
	"park":      park,
	"release":   release,
	"heap":      heap,
	"allocated": allocated,
	"busy":      busy,
	"lateness":  lateness,
	"serve":     serve,
	"pace":      setPace,
	"cores":     setCores,

	// Go preempts every loop in the same way, so its plain ones are the yardstick for all of the JVM's.
	"busy-regex":   busy,
	"busy-counted": busy,
}

// The steps that give several results.
var trafficSteps = map[string]func(size int) []int64{"burst": burst, "mixed": mixed, "saturated": saturated}

// allocated gives the bytes that the heap has handed out so far. Stacks are not among them.
func allocated(int) int {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.TotalAlloc)
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var name string
		var size int
		if _, err := fmt.Sscan(lines.Text(), &name, &size); err != nil || (steps[name] == nil && trafficSteps[name] == nil) {
			log.Fatalf("no such step: %q", lines.Text())
		}
		start := time.Now()
		if step := steps[name]; step != nil {
			result := step(size)
			fmt.Println(time.Since(start).Nanoseconds(), result)
		} else {
			results := trafficSteps[name](size)
			fmt.Println(time.Since(start).Nanoseconds(), results[0], results[1], results[2])
		}
	}
}
