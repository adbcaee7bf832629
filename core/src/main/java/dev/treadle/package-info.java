/**
 * Goroutines, channels and select. Start with {@link dev.treadle.Go} and {@link dev.treadle.Channel}.
 *
 * <p>Everything here also works from platform threads and from other schedulers' virtual threads. A call that must wait
 * ends on an interrupt with {@link dev.treadle.CancelledException}, and leaves the flag set; one that is ready succeeds.
 * An operation either transfers or throws, never both. Null arguments are refused with {@link NullPointerException}.
 */
package dev.treadle;
