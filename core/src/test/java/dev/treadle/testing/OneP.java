package dev.treadle.testing;

import dev.treadle.Scheduler;
import dev.treadle.diagnostics.SchedulerStats;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Runs scenarios on a single P, where the order of goroutines follows from the rules alone. */
public final class OneP {
    private OneP() {}

    /** What a scenario does. It logs what it sees, and the log is read once all of its goroutines have ended. */
    public interface Scenario<T> {
        void play(List<T> log) throws Exception;
    }

    /**
     * Returns the log of a run in which sysmon had no part. The first run loads classes, which uses up slices and blocks in
     * file reads, so it never counts.
     */
    public static <T> List<T> log(Scenario<T> scenario) {
        for (int run = 0; ; run++) {
            List<T> log = Collections.synchronizedList(new ArrayList<>());
            var scheduler = Cooperative.withoutSuspension(
                    Scheduler.builder().maxProcs(1).maxDetached(0).policy(Scheduler.Policy.GO));
            try (scheduler) {
                scheduler.go(() -> scenario.play(log)).join();
            }
            SchedulerStats stats = scheduler.stats();
            if (run > 0 && stats.handOffs() == 0 && stats.preemptions() == 0) return log;
        }
    }
}
