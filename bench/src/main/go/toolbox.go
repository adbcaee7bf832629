package main

import (
	"context"
	"sync"
	"sync/atomic"
)

// onEight splits the operations among eight goroutines, and sums what they return.
func onEight(operations int, work func(count int) int) int {
	var sum atomic.Int64
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { sum.Add(int64(work(operations / 8))) })
	}
	group.Wait()
	return int(sum.Load())
}

func rwmutex(operations int) int {
	var lock sync.RWMutex
	value := 1
	return onEight(operations, func(count int) (sum int) {
		for i := range count {
			if i%1000 == 0 {
				lock.Lock()
				value = 1
				sum += value
				lock.Unlock()
			} else {
				lock.RLock()
				sum += value
				lock.RUnlock()
			}
		}
		return
	})
}

func pool(operations int) int {
	buffers := sync.Pool{New: func() any { return new([256]byte) }}
	return onEight(operations, func(count int) (sum int) {
		for range count {
			buffer := buffers.Get().(*[256]byte)
			buffer[0] = 1
			sum += int(buffer[0])
			buffers.Put(buffer)
		}
		return
	})
}

func contexts(operations int) int {
	parent, stop := context.WithCancel(context.Background())
	defer stop()
	return onEight(operations, func(count int) (sum int) {
		for range count {
			child, cancel := context.WithCancel(parent)
			cancel()
			if child.Err() != nil {
				sum++
			}
		}
		return
	})
}
