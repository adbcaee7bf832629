package dev.treadle;

import dev.treadle.testing.Await;
import dev.treadle.testing.StateDump;
import java.time.Duration;

/** For programs that inject a fault: checks that afterwards every goroutine has run, every P is idle, and new work runs. */
final class Recovery {
    static final String WHOLE = "whole\n";

    private Recovery() {}

    static Scheduler newScheduler() {
        StateDump.after(Duration.ofSeconds(100));
        return Scheduler.builder().maxProcs(2).build();
    }

    static void checkWhole(Scheduler scheduler) {
        Await.until(() -> scheduler.stats().goroutines() == 0);
        Await.until(() -> scheduler.stats().idleProcs() == scheduler.stats().maxProcs());
        scheduler.run(() -> Go.go(() -> Go.sleep(Duration.ofMillis(1))).join());
        scheduler.close();
        System.out.print(WHOLE);
    }
}
