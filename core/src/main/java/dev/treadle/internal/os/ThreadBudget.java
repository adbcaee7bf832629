package dev.treadle.internal.os;

import org.jspecify.annotations.Nullable;

/**
 * How many Ms the system's limits leave to a scheduler, after a reserve for the program's own threads.
 *
 * <p>A few Ms need no permission. More need a grant from sysmon's survey of the limits, which is asked for a little ahead. A grant
 * covers half of the room, since other schedulers and processes see the same room. A limit that no survey can see shows
 * as a refusal, after which the scheduler gives threads back and waits longer each time.
 *
 * <p>Nothing here allocates or locks. A race between the fields costs a retry, or one thread out of the reserve.
 */
public final class ThreadBudget {
    /** The obstacle when there is nothing to warn of, and the M is only to be asked for again. */
    public static final String NOT_YET = "a new thread has to wait";

    // As fields these exist from the start, and not only once there may be no memory for them.
    public static final String REFUSED = "the system refused a new thread";
    public static final String HEAP_FULL = "the heap is too full for a new thread";

    /** Ms beyond those of the Ps and of locked goroutines. Most programs stay below this, and so are never surveyed. */
    public static final int FEW = 8;

    private static final int AHEAD = FEW / 2;
    /** The reserve is half of what others leave, up to this: a servlet container's usual pool, and the JVM's own. */
    private static final int LARGEST_RESERVE = 256;

    private static final long SECOND = 1_000_000_000;
    private static final long FIRST_PAUSE = SECOND / 10;
    private static final long LONGEST_PAUSE = 10 * SECOND;

    private volatile long granted;
    private volatile long grantedAt;
    /** The obstacle, if a limit is what ends the grant, so that asking again at once would bring no more. */
    private volatile @Nullable String limit;

    private volatile boolean surveying;
    private volatile long surveyBegan;

    private volatile long pause;
    private volatile long pausedUntil;
    private volatile int allowedInPause;

    /**
     * Returns why a scheduler with so many Ms may not have another, or null if it may.
     *
     * @param few how many need no grant
     */
    public @Nullable String obstacle(int machines, int few, long now) {
        if (now < pausedUntil && machines >= allowedInPause) return NOT_YET;
        if (machines < few || machines < granted) return null;
        String reached = limit;
        if (reached != null) return isStale(now) ? NOT_YET : reached;
        // The survey may be waiting for a lock whose holder needs this very M.
        return surveying && now - surveyBegan >= SECOND ? null : NOT_YET;
    }

    public boolean wantsSurvey(int machines, int few, long now) {
        if (machines < few - AHEAD || surveying || now < pausedUntil) return false;
        return isStale(now) || (limit == null && machines >= granted - AHEAD);
    }

    /** Tells whether an M that has nothing to do should end at once. */
    public boolean isExceeded(int machines, int few, long now) {
        return machines > few
                && ((limit != null && machines > granted) || (now < pausedUntil && machines > allowedInPause));
    }

    public void beginSurvey(long now) {
        surveyBegan = now;
        surveying = true;
    }

    /** Ends a survey that found a limit which allows {@code free} more threads. Reaching it will give the reason. */
    public void grant(int machines, long free, String reason, long now) {
        long available = machines + Math.min(free, Integer.MAX_VALUE);
        long room = available - Math.min(available / 2, LARGEST_RESERVE) - machines;
        boolean last = room <= 2 * FEW;
        endSurvey(machines + (last ? room : room / 2), last ? reason : null, now);
    }

    public void grantAll(long now) {
        endSurvey(Integer.MAX_VALUE, null, now);
    }

    /** Ends a survey that has no answer. Unless a limit is known, a few more may start before the next one. */
    public void abandonSurvey(int machines, long now) {
        String known = limit;
        endSurvey(known == null ? machines + FEW : granted, known, now);
    }

    /** The system has no thread left, so the program has none either: a quarter of ours are to go. */
    public void refused(int machines, int few, long now) {
        boolean again = pause > 0 && now - pausedUntil < LONGEST_PAUSE;
        long longest = machines < few ? SECOND : LONGEST_PAUSE;
        long next = again ? Math.min(2 * pause, longest) : FIRST_PAUSE;
        pause = next;
        allowedInPause = machines - machines / 4;
        pausedUntil = now + next;
    }

    /** Each further try would set off a collection. */
    public void heapWasFull(int machines, long now) {
        if (now < pausedUntil) return;
        allowedInPause = machines;
        pausedUntil = now + FIRST_PAUSE;
    }

    private void endSurvey(long machines, @Nullable String reason, long now) {
        granted = machines;
        limit = reason;
        grantedAt = now;
        surveying = false;
    }

    private boolean isStale(long now) {
        return now - grantedAt >= SECOND;
    }
}
