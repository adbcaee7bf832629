package main

var stepsPerMillisecond int

func setPace(steps int) int {
	stepsPerMillisecond = steps
	return steps
}

// compute does a fixed count of steps, and returns the same checksum as Work.java.
func compute(micros int) int64 {
	return int64(advance(1, micros*stepsPerMillisecond/1000))
}

func advance(state uint64, steps int) uint64 {
	for range steps {
		state = state*6364136223846793005 + 1
		state ^= state >> 29
	}
	return state
}
