package dev.treadle.internal.sched;

import static dev.treadle.stress.Interleavings.check;
import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;

import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.Timer;
import org.junit.jupiter.api.Test;

/** A timer is armed just as the watcher picks its deadline. If it is missed, Lincheck reports a hang. */
class IdleWatcherLincheckTest {
    /** Decades away. Lincheck stops the clock, so a timer is due at once or never. */
    private static final long DISTANT = Long.MAX_VALUE / 4;

    @Test
    void anEarlierTimerEndsTheWatch() {
        explore(100, () -> {
            SchedulerCore core = BareScheduler.withoutThreads(1).core;
            // An earlier watch, whose deadline must not outlive it.
            var past = new Timer(Clock.now(), () -> {});
            core.addTimer(past);
            watch(core.watcher);
            past.cancel();
            core.addTimer(new Timer(DISTANT, () -> {}));
            race(() -> watch(core.watcher), () -> core.addTimer(new Timer(Clock.now(), () -> {})));
        });
    }

    private static void watch(IdleWatcher watcher) {
        check(watcher.tryBegin(), "a timer needs a watcher");
        var _ = watcher.await();
        watcher.end();
    }
}
