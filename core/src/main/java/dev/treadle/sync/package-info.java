/** Go's {@code sync} package. Waits end on an interrupt as in {@link dev.treadle}, unless {@code Lock} says otherwise. */
package dev.treadle.sync;
