package dev.treadle.internal.sched;

import dev.treadle.internal.config.Invariants;
import dev.treadle.internal.jdk.Handles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Decides who owns an M's P while a goroutine runs: that M, or whoever takes it away.
 *
 * <p>Java code does not say when it blocks, so the P can go at any instruction of a goroutine, even inside the scheduler
 * code that it calls. Each run of a goroutine is a numbered <i>turn</i>, during which the P is only {@link #LENT}. The M
 * claims it back before it touches what only an owner may, and sysmon revokes it; both by compare-and-set on one word, so
 * exactly one wins. The number keeps a slow sysmon from revoking a later turn, or asking it to yield.
 *
 * <pre>
 * HELD      -&gt; LENT, LONG                  the M begins a turn
 * LENT      -&gt; LONG                        sysmon finds that the goroutine computes
 * LENT, LONG, DETACHED -&gt; BLOCKED          it is in a blocking call, and its P is handed on
 * LENT, LONG, BLOCKED  -&gt; DETACHED         it computes, and must wait for a P
 * DETACHED  -&gt; LONG                        it is granted a P
 * any       -&gt; HELD                        the M ends the turn
 * </pre>
 *
 * A claim succeeds only from {@code LENT}. Every other change is the {@code Retaker}'s, under one lock.
 */
public final class Lease extends Padded {
    /** The M is in scheduler code, and its P, if it has one, cannot be taken. */
    static final int HELD = 0;

    /** The goroutine runs on the P, as short work. */
    public static final int LENT = 1;
    /** The goroutine has lost its P, and is thought to be in a blocking call. */
    public static final int BLOCKED = 2;
    /** The goroutine computes, and waits for a P on its M. It is suspended, or about to be, or cannot be. */
    public static final int DETACHED = 3;

    /** Set beside {@link #LENT} for a job. */
    private static final int AS_JOB = 4;

    /** The goroutine runs on the P, as a job. */
    public static final int LONG = LENT | AS_JOB;

    private static final long PHASE = 7;
    private static final VarHandle WORD = Handles.field(MethodHandles.lookup(), "word", long.class);

    private volatile long word;
    // The M only. A multiple of 8, which leaves room for the phase.
    private long turn;
    // Written by anyone. A stale request may overwrite a fresh one, which sysmon then repeats.
    private volatile long turnToYield = -1;

    public static int phase(long word) {
        return (int) (word & PHASE);
    }

    public static long turn(long word) {
        return word & ~PHASE;
    }

    public static long turnsBetween(long earlier, long later) {
        return (turn(later) - turn(earlier)) / (PHASE + 1);
    }

    /** Tells whether the goroutine of that word runs on a P. */
    public static boolean lends(long word) {
        return (phase(word) & ~AS_JOB) == LENT;
    }

    public static boolean hasLostProcessor(long word) {
        return phase(word) == BLOCKED || phase(word) == DETACHED;
    }

    public long word() {
        return word;
    }

    /** The M only, while {@link #HELD}. Whoever reads this word also sees which P and G it is for. */
    void beginTurn(int phase) {
        if (Invariants.ON && word != turn) Invariants.broken("a turn begins after the last has ended");
        turn += PHASE + 1;
        WORD.setRelease(this, turn | phase);
    }

    /** The M only. */
    boolean isLent() {
        return word == (turn | LENT);
    }

    /** The M only. Returns false if the P has been taken. */
    boolean claim() {
        return WORD.compareAndSet(this, turn | LENT, turn);
    }

    /** The M only. Lends the P again after a claim, within the turn. */
    void resume() {
        WORD.setRelease(this, turn | LENT);
    }

    /** The M only, under the policy's lock. */
    void reset() {
        word = turn;
    }

    /** Under that lock, for a turn that is {@link #DETACHED}. Whoever reads this word also sees which P it has. */
    void grant() {
        if (Invariants.ON && phase(word) != DETACHED)
            Invariants.broken("only a turn that waits for a P is granted one");
        turnToYield = -1;
        word = turn(word) | LONG;
    }

    /** Anyone. Moves on from the word that it saw. Whoever ends the lending this way owns the P. */
    boolean change(long seen, int phase) {
        if (Invariants.ON) {
            boolean legal = phase == LONG ? phase(seen) == LENT : phase(seen) != HELD && phase(seen) != phase;
            if (!legal) Invariants.broken("a lease changes only as its class's header lists");
        }
        return WORD.compareAndSet(this, seen, turn(seen) | phase);
    }

    /** Anyone. Asks the turn that it saw to yield at its next check. */
    public void requestYield(long seen) {
        if (turnToYield != turn(seen)) turnToYield = turn(seen);
    }

    public boolean isRequested(long seen) {
        return turnToYield == turn(seen);
    }

    /** The M only. Tells whether the turn still has its P, and has not been asked to yield. */
    boolean mayRunOn() {
        return (word & ~AS_JOB) == (turn | LENT) && turnToYield != turn;
    }
}
