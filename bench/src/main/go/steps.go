package main

import (
	"log"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

func pingpong(handOffs int) int {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for value := range ping {
			pong <- value + 1
		}
	}()
	value := 0
	for range handOffs / 2 {
		ping <- value + 1
		value = <-pong
	}
	close(ping)
	return value
}

func sendAll(channel chan<- int, count int) {
	for i := range count {
		channel <- i
	}
}

func pairs(count, items int) int {
	channel, sums := make(chan int, 128), make(chan int, count)
	for range count {
		go sendAll(channel, items/count)
		go func() {
			sum := 0
			for range items / count {
				sum += <-channel
			}
			sums <- sum
		}()
	}
	total := 0
	for range count {
		total += <-sums
	}
	return total
}

func select4(items int) int {
	var channels [4]chan int
	for i := range channels {
		channels[i] = make(chan int)
		go sendAll(channels[i], items/4)
	}
	sum := 0
	for range items {
		select {
		case value := <-channels[0]:
			sum += value
		case value := <-channels[1]:
			sum += value
		case value := <-channels[2]:
			sum += value
		case value := <-channels[3]:
			sum += value
		}
	}
	return sum
}

func spawn(goroutines int) int {
	finished := 0
	for finished < goroutines {
		var group sync.WaitGroup
		group.Add(1000)
		for range 1000 {
			go group.Done()
		}
		group.Wait()
		finished += 1000
	}
	return finished
}

func skynet(leaves int) int {
	result := make(chan int, 1)
	go skynetNode(result, 0, leaves)
	return <-result
}

func skynetNode(parent chan<- int, first, leaves int) {
	if leaves == 1 {
		parent <- first
		return
	}
	children := make(chan int, 10)
	for i := range 10 {
		go skynetNode(children, first+i*(leaves/10), leaves/10)
	}
	sum := 0
	for range 10 {
		sum += <-children
	}
	parent <- sum
}

func mutex(increments int) int {
	var lock sync.Mutex
	var group sync.WaitGroup
	counter := 0
	group.Add(8)
	for range 8 {
		go func() {
			defer group.Done()
			for range increments / 8 {
				lock.Lock()
				counter++
				lock.Unlock()
			}
		}()
	}
	group.Wait()
	return counter
}

func timers(sleepers int) int {
	var rested atomic.Int64
	var group sync.WaitGroup
	group.Add(sleepers)
	for id := range sleepers {
		go func() {
			defer group.Done()
			start := time.Now()
			for i := range 10 {
				time.Sleep(time.Duration(1+(id+3*i)%10) * time.Millisecond)
			}
			if time.Since(start) >= 55*time.Millisecond {
				rested.Add(1)
			}
		}()
	}
	group.Wait()
	return int(rested.Load())
}

var (
	gate   = make(chan int)
	parked sync.WaitGroup
	woken  atomic.Int64
)

func park(goroutines int) int {
	var started sync.WaitGroup
	started.Add(goroutines)
	parked.Add(goroutines)
	body := func() {
		started.Done()
		<-gate
		woken.Add(1)
		parked.Done()
	}
	for range goroutines {
		go body()
	}
	started.Wait()
	return int(woken.Load())
}

func release(int) int {
	close(gate)
	parked.Wait()
	return int(woken.Load())
}

func heap(int) int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc + stats.StackInuse)
}

func busy(loops int) int {
	for range loops {
		go func() {
			for {
			}
		}()
	}
	return loops
}

func lateness(millis int) int {
	var late []time.Duration
	for begin := time.Now(); time.Since(begin) < time.Duration(millis)*time.Millisecond; {
		start := time.Now()
		time.Sleep(time.Millisecond)
		late = append(late, time.Since(start)-time.Millisecond)
	}
	slices.Sort(late)
	if late[0] < 0 {
		log.Fatal("a sleep ended early")
	}
	return int(late[len(late)*99/100])
}
