/** Reads execution traces. {@link dev.treadle.cli.profile.Verdict} checks one from a program. */
package dev.treadle.cli.profile;
