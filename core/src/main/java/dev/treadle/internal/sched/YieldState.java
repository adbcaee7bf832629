package dev.treadle.internal.sched;

/** What the goroutine on one M has done about requests to yield. {@code Preemption} writes it, inside that goroutine. */
final class YieldState {
    /** Why the goroutine is calling {@link Thread#yield}. */
    enum Reason {
        /** By its own wish, or for want of a P after a blocking call. It goes to the global queue. */
        PLAIN,
        PREEMPTED,
        /** To let the heir of a mutex run. It goes to its own ring. */
        LOCAL
    }

    private Reason reason = Reason.PLAIN;

    /** Says more about {@link Reason#LOCAL}, for observers. */
    Cause localCause = Cause.NONE;

    /** The last turn that tried to yield, which sysmon reads. */
    volatile long noticedTurn;

    /** When that turn may try again, if it is still here. */
    long retryAt;

    /** Whether the goroutine is in a check, deciding whether to yield. */
    boolean deciding;

    Reason reason() {
        return reason;
    }

    void setReason(Reason next) {
        reason = next;
    }

    /** Returns the reason, and forgets it. */
    Reason takeReason() {
        Reason last = reason;
        if (last != Reason.PLAIN) reason = Reason.PLAIN;
        return last;
    }
}
