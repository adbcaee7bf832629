package dev.treadle.internal.account;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.SpinLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Charges one M's CPU time to the {@link Account} of the goroutine that it runs. It reads the kernel's clock of that thread,
 * which stands still in a blocking call, in a suspension, and while another thread has the core.
 *
 * <p>That clock is a system call of up to a microsecond, too dear for each turn. So a brief stretch is charged by the wall
 * clock. A longer one gets its part of the CPU time since the last reading, which was made shortly before it began.
 */
public final class CpuMeter {
    private static final long BRIEF_NANOS = 50_000;
    /** This bounds the error of a stretch. */
    private static final long OLDEST_READING_NANOS = 200_000;

    /** What the clock gives if the M has none, as in the test kit. Nothing is charged then. */
    public static final long NO_READING = Long.MAX_VALUE;

    private final SpinLock lock = new SpinLock();

    @GuardedBy("lock")
    private final LongSupplier clock;

    @GuardedBy("lock")
    private @Nullable Account account;

    @GuardedBy("lock")
    private long chargedUntil;

    @GuardedBy("lock")
    private long reading = NO_READING;

    @GuardedBy("lock")
    private long readAt;

    public CpuMeter(LongSupplier clock) {
        this.clock = clock;
    }

    /** On the M. Charges the last account up to now, and this one from now on. */
    public void switchTo(@Nullable Account next) {
        lock.lock();
        try {
            charge(BRIEF_NANOS);
            account = next;
        } finally {
            lock.unlock();
        }
    }

    /** Anyone. Brings the account up to date, which a turn that never ends would not. */
    public void flush() {
        lock.lock();
        try {
            if (account != null) charge(0);
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    private void charge(long briefNanos) {
        long now = System.nanoTime();
        long stretch = now - chargedUntil;
        chargedUntil = now;
        if (account != null && stretch > briefNanos) {
            long before = reading;
            long sinceReading = now - readAt;
            read(now);
            if (reading != NO_READING && reading > before)
                account.chargeCpu((long) ((reading - before) * ((double) stretch / sinceReading)));
            return;
        }
        if (account != null && reading != NO_READING) account.chargeCpu(stretch);
        if (reading == NO_READING || now - readAt > OLDEST_READING_NANOS) read(now);
    }

    @GuardedBy("lock")
    private void read(long now) {
        readAt = now;
        try {
            reading = clock.getAsLong();
        } catch (OutOfMemoryError e) {
            reading = NO_READING; // The time on both sides goes uncounted. An M must not drop its G for this.
        }
    }
}
