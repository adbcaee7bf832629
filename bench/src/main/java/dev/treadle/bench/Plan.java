package dev.treadle.bench;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * How often a row is measured.
 *
 * @param jvms the new processes that each peer gets, one after another
 * @param warmUps the rounds to discard in each
 * @param rounds the rounds to keep in each
 */
record Plan(int jvms, int warmUps, int rounds) {
    static final Plan ONCE = fresh(1);

    /** For a row whose every round needs a new process. */
    static Plan fresh(int jvms) {
        return new Plan(jvms, 0, 1);
    }

    Plan with(@Nullable Integer otherJvms, @Nullable Integer otherWarmUps, @Nullable Integer otherRounds) {
        return new Plan(
                requireNonNullElse(otherJvms, jvms),
                requireNonNullElse(otherWarmUps, warmUps),
                requireNonNullElse(otherRounds, rounds));
    }
}
