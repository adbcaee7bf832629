package dev.treadle.internal.account;

import dev.treadle.internal.timer.Clock;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One thread's group, and what it has used. A goroutine has one only while it is in a group or is being measured, so the
 * others pay nothing.
 *
 * <p>Its thread writes it, or whoever owns the goroutine meanwhile. A goroutine without a P that is still on its M is owned,
 * for this purpose, by the holder of the policy's lock.
 */
public final class Account {
    private static final long NOT_WAITING = -1;

    /** Whether its thread is a goroutine. Any other only has a group, for the goroutines that it starts. */
    public final boolean isMeasured;

    /** How many entries are open. */
    public int depth;

    /** Whether something beside those needs it: a group that it was born in, or a measurement with no end. */
    public boolean isKept;

    /** Whether it has done no work in its group yet, so that the policy may hold it like a goroutine that has not started. */
    public boolean isNewcomer;

    private volatile @Nullable Group group;
    private volatile long cpuNanos;
    private volatile long waitNanos;
    private long waitingSince = NOT_WAITING;

    public Account(boolean isMeasured) {
        this.isMeasured = isMeasured;
    }

    /** Returns the account of a goroutine that starts in this group. It is not counted there until {@link #start}. */
    public static Account bornIn(Group group) {
        var account = new Account(true);
        account.group = group;
        account.isKept = true;
        account.isNewcomer = true;
        return account;
    }

    public void start() {
        Objects.requireNonNull(group).goroutines.incrementAndGet();
    }

    public @Nullable Group group() {
        return group;
    }

    public void setGroup(@Nullable Group next) {
        Group last = group;
        group = next;
        if (!isMeasured) return;
        if (last != null) last.goroutines.decrementAndGet();
        if (next != null) next.goroutines.incrementAndGet();
    }

    public long cpuNanos() {
        return cpuNanos;
    }

    public long waitNanos() {
        return waitNanos;
    }

    /** Returns for how long it has been waiting for a P. */
    public long waitingFor(long now) {
        return waitingSince == NOT_WAITING ? 0 : now - waitingSince;
    }

    public void beginWait() {
        waitingSince = Clock.now();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One writer at a time.
    public void endWait() {
        if (waitingSince == NOT_WAITING) return;
        long nanos = Clock.now() - waitingSince;
        waitingSince = NOT_WAITING;
        waitNanos += nanos;
        Group own = group;
        if (own == null) return;
        own.waitNanos.addAndGet(nanos);
        own.waits.add(nanos);
    }

    /** Under the lock of the meter that it is on. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void chargeCpu(long nanos) {
        cpuNanos += nanos;
        Group own = group;
        if (own != null) own.cpuNanos.addAndGet(nanos);
    }
}
