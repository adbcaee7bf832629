/** Treadle's Spring Boot starter. It is configured by the properties {@code treadle.spring.*}. */
@org.jspecify.annotations.NullMarked
package dev.treadle.spring;
