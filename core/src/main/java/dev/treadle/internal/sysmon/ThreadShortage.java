package dev.treadle.internal.sysmon;
import dev.treadle.internal.os.ThreadBudget;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.Machine;

import dev.treadle.internal.config.StandardError;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sysmon's answer when no M was to be had (L4): work waits and is retried, and one warning says why. */
final class ThreadShortage {
    private final SchedulerCore scheduler;
    private final ThreadSurvey survey;
    /** Made now, since there will be no memory for it when it is needed. */
    private final byte[] heapWarning;

    private @Nullable String unreported;
    private boolean warned;

    ThreadShortage(SchedulerCore scheduler) {
        this.scheduler = scheduler;
        this.survey = new ThreadSurvey(scheduler);
        this.heapWarning = StandardError.encodeWarning(
                scheduler.name() + " finds that " + ThreadBudget.HEAP_FULL + ", so work waits for memory or a thread.");
    }

    void review() {
        if (scheduler.machines.takeSurveyRequest()) survey.start();
        String reason = scheduler.machines.takeShortage();
        if (reason != null) {
            if (!warned && unreported == null && !reason.equals(ThreadBudget.NOT_YET)) unreported = reason;
            if (scheduler.hasWork()) scheduler.watcher.interrupt(); // Its thread is better spent on the work.
            scheduler.wakeIfNeeded();
        }
        if (unreported != null) warn(unreported);
    }

    private void warn(String reason) {
        boolean heapIsFull = reason.equals(ThreadBudget.HEAP_FULL);
        if (!heapIsFull && survey.isPreparing()) return;
        unreported = null; // If memory runs out below, only the next shortage tries again.
        if (heapIsFull) {
            StandardError.write(heapWarning);
        } else {
            List<Machine> machines = scheduler.machines.list();
            StandardError.warn(scheduler.name() + " has " + (machines.size() + 1) + " threads and " + reason
                    + ", so work waits for one of them." + (survey.canList() ? CallSites.describe(machines) : ""));
        }
        warned = true;
    }
}
