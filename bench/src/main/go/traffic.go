// Long and short requests, as in Traffic.java. Each step returns a checksum of its work and two figures.
package main

import (
	"log"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	shortMicros     = 50
	leastLongMicros = 40_000
	mostLongMicros  = 150_000
)

var cores int

func setCores(count int) int {
	cores = count
	return count
}

func burst(millisEach int) []int64 {
	const requests = 40
	var group sync.WaitGroup
	var checksum, inProgress, total atomic.Int64
	seen := make([]int64, requests)
	arrival := time.Now()
	for request := range requests {
		spawnIn(&group, func() {
			seen[request] = inProgress.Add(1)
			checksum.Add(compute(1000 * millisEach))
			inProgress.Add(-1)
			total.Add(int64(time.Since(arrival)))
		})
	}
	group.Wait()
	return []int64{checksum.Load(), total.Load() / requests, slices.Max(seen)}
}

func mixed(arrivals int) []int64 {
	state := uint64(1)
	random := func(bound int) int {
		state = advance(state, 2)
		return int(state>>1) % bound
	}
	longCount := min(max(700*cores*arrivals/((leastLongMicros+mostLongMicros)/2), 1), arrivals/2)
	var group sync.WaitGroup
	var checksum, longTotal, shortsDone atomic.Int64
	shorts := make([]int64, arrivals-longCount)
	next, longLeft := time.Now(), longCount
	for i := range arrivals {
		next = next.Add(time.Duration(-math.Log(1-float64(random(1<<30))/(1<<30)) * 1e6))
		due, micros := next, shortMicros
		isLong := random(arrivals-i) < longLeft
		if isLong {
			longLeft--
			micros = leastLongMicros + random(mostLongMicros-leastLongMicros)
		}
		time.Sleep(time.Until(due))
		spawnIn(&group, func() {
			checksum.Add(compute(micros))
			if took := int64(time.Since(due)); isLong {
				longTotal.Add(took)
			} else {
				shorts[shortsDone.Add(1)-1] = took
			}
		})
	}
	group.Wait()
	slices.Sort(shorts)
	return []int64{checksum.Load(), shorts[len(shorts)*99/100], longTotal.Load() / int64(longCount)}
}

func saturated(millis int) []int64 {
	end := time.Now().Add(time.Duration(millis) * time.Millisecond)
	var group sync.WaitGroup
	var checksum, longDone, shortDone atomic.Int64
	repeat := func(micros int, done *atomic.Int64) {
		result := compute(micros)
		for time.Now().Before(end) {
			done.Add(1)
			time.Sleep(200 * time.Microsecond)
			if compute(micros) != result {
				log.Fatal("a job gave another result")
			}
		}
		checksum.Add(result)
	}
	for range 8 {
		spawnIn(&group, func() { repeat(1000*millis/30, &longDone) })
	}
	for range 64 {
		spawnIn(&group, func() { repeat(100, &shortDone) })
	}
	group.Wait()
	return []int64{checksum.Load(), longDone.Load(), shortDone.Load()}
}

// spawnIn is WaitGroup.Go, which Go has only since 1.25.
func spawnIn(group *sync.WaitGroup, request func()) {
	group.Add(1)
	go func() {
		defer group.Done()
		request()
	}()
}
