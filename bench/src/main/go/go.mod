module treadle.dev/bench

go 1.22
