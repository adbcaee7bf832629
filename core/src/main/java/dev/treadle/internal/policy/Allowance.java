package dev.treadle.internal.policy;

/**
 * How long a job may run before it drops to the level that takes turns. No scheduler can tell a long job from an endless loop, so this
 * learns: it halves when a job uses it up, and rises to twice what a finished job has needed.
 */
final class Allowance {
    /** Longer than nearly any request. */
    static final long INITIAL_NANOS = 500_000_000;

    private static final long LEAST_NANOS = 1_000_000;
    private static final long MOST_NANOS = 10_000_000_000L;
    /** It doubles this often on its way back, so that loops that began long ago do not decide for later jobs. */
    private static final long RECOVERY_NANOS = 500_000_000;

    private long nanos = INITIAL_NANOS;
    private long sinceChange;
    private long need;

    long nanos() {
        return nanos;
    }

    /** Returns about what jobs take, or less if they do not seem to end. */
    long expectedNanos() {
        return Math.min(2 * need, nanos);
    }

    void pass(long elapsed) {
        for (sinceChange += elapsed; sinceChange >= RECOVERY_NANOS && nanos < INITIAL_NANOS; ) {
            sinceChange -= RECOVERY_NANOS;
            nanos = Math.min(2 * nanos, INITIAL_NANOS);
        }
    }

    void usedUp() {
        nanos = Math.max(nanos / 2, LEAST_NANOS);
        sinceChange = 0;
    }

    void finished(long used) {
        need = Math.max(used, need / 2);
        nanos = Math.max(nanos, Math.min(2 * used, MOST_NANOS));
    }
}
