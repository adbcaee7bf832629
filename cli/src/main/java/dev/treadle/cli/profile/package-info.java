/** Draws profiles as flame graphs. None of it is API. */
package dev.treadle.cli.profile;
