package dev.treadle.internal.sched;

/** Why the scheduler does something, for observers. Recordings keep the labels, so those never change. */
public enum Cause {
    NONE(""),

    // Of a wake-up.
    TIMER("timer"),
    SOCKET("socket"),
    INTERRUPT("interrupt"),
    /** It was asked for again before it had left its M, which then queues it. */
    EARLY_WAKE("early wake"),

    // Of a move to the global queue.
    /** Whoever queues it is no M of its scheduler. */
    OUTSIDE("outside"),
    OVERFLOW("overflow"),
    NO_THREAD("no thread"),
    GROUPS_ENDED("groups ended"),

    // Of a yield.
    /** It has handed a mutex to a waiter, which is to run first. */
    HAND_OVER("mutex hand-over"),
    GROUP_CHANGE("group change"),

    // Of a move to the global queue, a preemption, or a P's change of M.
    SLICE_OVER("slice over"),
    SHORT_WORK("short work"),
    LONG_WORK("long work"),
    REMOVED("P removed"),
    /** The P goes to the M of a locked goroutine. */
    TO_LOCKED("to locked"),
    /** The P leaves such an M, whose goroutine's turn is over. */
    FROM_LOCKED("from locked");

    private static final Cause[] ALL = values();

    private final String label;

    Cause(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    /** Returns a number below 128, for this run only. */
    @SuppressWarnings("EnumOrdinal")
    public int code() {
        return ordinal();
    }

    public static Cause of(int code) {
        return ALL[code];
    }
}
