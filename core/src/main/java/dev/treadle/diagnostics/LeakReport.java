package dev.treadle.diagnostics;

import dev.treadle.internal.diag.leak.Leaks;
import java.util.Optional;

/** What {@link Diagnostics#leaks} found. Its text and its JSON hold the cycles and the stacks. */
public final class LeakReport implements Report {
    private final Leaks leaks;

    LeakReport(Leaks leaks) {
        this.leaks = leaks;
    }

    /** Returns how many goroutines can never wake: nothing can reach them, or they wait for each other's locks. */
    public long proved() {
        return Leaks.count(leaks.provedCycles(), leaks.proved());
    }

    /** Returns how many others have waited long with no timeout, or are in a cycle that an outsider could still break. */
    public long suspected() {
        return Leaks.count(leaks.suspectedCycles(), leaks.suspected());
    }

    /** Says why the collector could prove nothing in this JVM, if that is so. Cycles of locks are found all the same. */
    public Optional<String> limit() {
        return Optional.ofNullable(leaks.limit());
    }

    @Override
    public String toJson() {
        return leaks.json().toString();
    }

    @Override
    public String toString() {
        return leaks.text();
    }
}
