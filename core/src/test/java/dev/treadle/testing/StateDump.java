package dev.treadle.testing;

import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import java.time.Duration;
import java.util.LinkedHashSet;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Prints the schedulers' state shortly before a test's timeout interrupts it, and so changes that state. */
public final class StateDump implements BeforeEachCallback, AfterEachCallback {
    static final int LIMIT_SECONDS = 120;
    private static final int MOST_GOROUTINES = 50;
    private static final ExtensionContext.Namespace OWN = ExtensionContext.Namespace.create(StateDump.class);

    /** Starts a daemon that prints the state after {@code limit}, unless it is interrupted first. */
    public static Thread after(Duration limit) {
        return Thread.ofPlatform().daemon().name("state-dump").start(() -> {
            try {
                Thread.sleep(limit);
                System.err.println(ofAllSchedulers());
            } catch (InterruptedException ended) {
                // In time.
            }
        });
    }

    public static String ofAllSchedulers() {
        var text = new StringBuilder();
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            text.append("%s: %s%n".formatted(scheduler.name(), SchedulerSnapshot.of(scheduler)));
            var routines = new LinkedHashSet<Routine>();
            scheduler.forEachRoutine(routines::add);
            routines.stream().limit(MOST_GOROUTINES).forEach(routine -> {
                text.append("goroutine %d %s %s%n".formatted(routine.id(), routine.waitReason(), routine.thread()));
                for (var frame : routine.thread().getStackTrace()) text.append("\t%s%n".formatted(frame));
            });
        }
        return text.toString();
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        context.getStore(OWN).put(Thread.class, after(Duration.ofSeconds(LIMIT_SECONDS)));
    }

    @Override
    public void afterEach(ExtensionContext context) {
        context.getStore(OWN).get(Thread.class, Thread.class).interrupt();
    }
}
