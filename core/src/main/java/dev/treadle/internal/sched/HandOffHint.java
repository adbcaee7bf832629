package dev.treadle.internal.sched;

import org.jspecify.annotations.Nullable;

/**
 * Learns which goroutines block right after they wake another.
 *
 * <p>Such a wake-up need not start an idle P: the woken G will run here before a thief could arrive, and waking the
 * thief costs many hand-offs. But a producer that computes on would keep its consumer waiting. So a G skips it only
 * after eight wake-ups in a row that no thief could take, and a theft resets that count. If it computes on after all, sysmon
 * finds the G left in runnext and starts the thief.
 *
 * <p>The same goes for a G that wakes a few others, if those are <i>brief</i>: when a thief last ran each, its turn was over
 * sooner than an M can be woken.
 */
final class HandOffHint {
    private static final byte ENOUGH = 8;
    private static final long BRIEF_NANOS = 5_000;
    private static final int FEW = 4;

    private HandOffHint() {}

    static boolean blocksSoon(Routine waker) {
        return waker.quickHandOffs >= ENOUGH;
    }

    static void credit(Routine waker) {
        byte count = waker.quickHandOffs;
        if (count < ENOUGH) waker.quickHandOffs = (byte) (count + 1);
    }

    /** It would rather spin beside its partner, so its next few wake-ups are open to thieves at once. */
    static void noteSpinner(Routine waker) {
        waker.quickHandOffs = -ENOUGH;
    }

    static boolean invitesTheft(@Nullable Routine waker) {
        return waker != null && waker.quickHandOffs < 0;
    }

    /** If the waker keeps computing on, and what it wakes is worth a core, the next few thieves need not wait. */
    static void noteTheft(Routine waker, Routine stolen) {
        byte count = waker.quickHandOffs;
        if (count < 0) waker.quickHandOffs++;
        else waker.quickHandOffs = (byte) (count == 0 && isWorthACore(stolen) ? -ENOUGH : 0);
    }

    /** Treadle's own locks and channels are faster when a thief is slow to come. */
    static boolean isWorthACore(Routine stolen) {
        return !stolen.brief && stolen.waitReason() == WaitReason.NONE;
    }

    static void noteStolenTurn(Routine stolen, long nanos) {
        stolen.brief = nanos < BRIEF_NANOS;
    }

    /** Tells whether a G that pushes another from runnext to the ring still leaves too little for a thief. */
    static boolean areBrief(Routine woken, @Nullable Routine displaced, RemoteQueue<Routine> queue) {
        return woken.brief && displaced != null && displaced.brief && queue.size() < FEW;
    }
}
