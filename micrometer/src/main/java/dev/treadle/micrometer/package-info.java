/** Treadle's metrics for Micrometer. */
@org.jspecify.annotations.NullMarked
package dev.treadle.micrometer;
