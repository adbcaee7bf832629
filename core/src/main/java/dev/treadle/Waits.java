package dev.treadle;

/** What the blocking calls of this package share. */
final class Waits {
    private Waits() {}

    /** For a call that gave up: tells an interrupt from a timeout. One that was not to wait ignores interrupts. */
    static void throwIfInterrupted(String call, long nanos) {
        if (nanos != 0 && Thread.currentThread().isInterrupted()) throw interrupted(call);
    }

    /** For a call that gave up with no time limit. */
    static CancelledException cancelled(Context context, String call) {
        return context.error().orElseGet(() -> interrupted(call));
    }

    static CancelledException interrupted(String call) {
        return new CancelledException("interrupted in " + call);
    }
}
