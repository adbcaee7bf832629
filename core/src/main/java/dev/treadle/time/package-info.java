/** Go's timers and tickers. They follow the monotonic clock, and never fire early. */
package dev.treadle.time;
