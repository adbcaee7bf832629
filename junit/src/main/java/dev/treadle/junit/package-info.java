/**
 * Tests with virtual time, seeded schedules and leak checks. {@link dev.treadle.junit.VirtualTime},
 * {@link dev.treadle.junit.Explore} and {@link dev.treadle.junit.NoLeaks} are for JUnit Jupiter;
 * {@link dev.treadle.junit.Bubble}, {@link dev.treadle.junit.Explorer} and {@link dev.treadle.junit.LeakCheck} do the same
 * in any framework.
 */
@NullMarked
package dev.treadle.junit;

import org.jspecify.annotations.NullMarked;
