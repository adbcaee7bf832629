/** What a scheduler is doing. */
package dev.treadle.diagnostics;
