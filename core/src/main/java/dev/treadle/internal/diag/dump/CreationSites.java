package dev.treadle.internal.diag.dump;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.sched.Observer;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Routine;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Records the line that starts each goroutine. That takes microseconds, so it is off until it is asked for. */
public final class CreationSites implements Observer {
    private static final CreationSites INSTANCE = new CreationSites();
    // Only threads that start goroutines write these, and they are mounted throughout.
    private static final Map<StackTraceElement, Integer> NUMBERS = new ConcurrentHashMap<>();
    private static final Map<Integer, StackTraceElement> SITES = new ConcurrentHashMap<>();
    private static final AtomicInteger LAST = new AtomicInteger();

    @GuardedBy("CreationSites.class")
    private static int users;

    private CreationSites() {}

    /** Records until {@link #stop} has been called as often. */
    public static synchronized void start() {
        if (users++ > 0) return;
        var _ = callerSite(); // Loads what it needs.
        Observers.add(INSTANCE);
    }

    public static synchronized void stop() {
        if (--users == 0) Observers.remove(INSTANCE);
    }

    static @Nullable StackTraceElement siteOf(Routine routine) {
        return routine.creatorSite() == 0 ? null : SITES.get(routine.creatorSite());
    }

    /** Returns the program's innermost frame on the calling thread. */
    public static @Nullable StackTraceElement callerSite() {
        return Frames.site(Frames.visible(new Throwable().getStackTrace()));
    }

    @Override
    public void created(Routine routine) {
        try {
            StackTraceElement site = callerSite();
            if (site == null) return;
            Integer number = NUMBERS.get(site);
            if (number == null) {
                if (LAST.get() >= Routine.MOST_SITES) return;
                number = LAST.incrementAndGet();
                SITES.put(number, site);
                NUMBERS.put(site, number);
            }
            if (number <= Routine.MOST_SITES) routine.setCreatorSite(number);
        } catch (OutOfMemoryError | StackOverflowError e) {
            // Its line stays unknown.
        }
    }
}
