/** CPU time and scheduling delay on OpenTelemetry's server spans. */
@org.jspecify.annotations.NullMarked
package dev.treadle.opentelemetry;
