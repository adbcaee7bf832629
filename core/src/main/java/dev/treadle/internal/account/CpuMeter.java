package dev.treadle.internal.account;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.jdk.SpinLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Charges one M's CPU time to the {@link Account} of the goroutine that it runs. It reads the kernel's clock of that thread,
 * which stands still in a blocking call, in a suspension, and while another thread has the core.
 */
public final class CpuMeter {
    private final SpinLock lock = new SpinLock();

    @GuardedBy("lock")
    private final LongSupplier clock;

    @GuardedBy("lock")
    private @Nullable Account account;

    @GuardedBy("lock")
    private long chargedUntil;

    public CpuMeter(LongSupplier clock) {
        this.clock = clock;
    }

    /** On the M. Charges the last account up to now, and this one from now on. */
    public void switchTo(@Nullable Account next) {
        lock.lock();
        try {
            charge();
            account = next;
        } finally {
            lock.unlock();
        }
    }

    /** Anyone. Brings the account up to date, which a turn that never ends would not. */
    public void flush() {
        lock.lock();
        try {
            if (account != null) charge();
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    private void charge() {
        long now;
        try {
            now = clock.getAsLong();
        } catch (OutOfMemoryError e) {
            chargedUntil = Long.MAX_VALUE; // The time on both sides goes uncounted. An M must not drop its G for this.
            return;
        }
        if (account != null && now > chargedUntil) account.chargeCpu(now - chargedUntil);
        chargedUntil = now;
    }
}
