/** Reads execution traces. {@link dev.treadle.cli.trace.Verdict} checks one from a program. */
package dev.treadle.cli.trace;
