package dev.treadle.internal.sysmon;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.os.ThreadBudget;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.SystemMonitor.View;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sysmon's answer when no M was to be had: work waits and is retried, and one warning says why. */
final class ThreadShortage {
    private final View view;
    private final ThreadSurvey survey;
    /** Made now, since there will be no memory for it when it is needed. */
    private final byte[] heapWarning;

    private @Nullable String unreported;
    private boolean warned;

    ThreadShortage(Sysmon sysmon, View view) {
        this.view = view;
        this.survey = new ThreadSurvey(sysmon, view);
        this.heapWarning = StandardError.encodeWarning(view.scheduler().name() + " finds that " + ThreadBudget.HEAP_FULL
                + ", so work waits for memory or a thread.");
    }

    void review() {
        if (view.machines().takeSurveyRequest()) survey.start();
        String reason = view.machines().takeShortage();
        if (reason != null) {
            if (!warned && unreported == null && !reason.equals(ThreadBudget.NOT_YET)) unreported = reason;
            if (view.wakeups().hasWork()) view.watcher().interrupt(); // Its thread is better spent on the work.
            view.wakeups().wakeIfNeeded();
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
            List<Machine> machines = view.machines().list();
            StandardError.warn(view.scheduler().name() + " has " + (machines.size() + 1) + " threads and " + reason
                    + ", so work waits for one of them." + (survey.canList() ? CallSites.describe(machines) : ""));
        }
        warned = true;
    }
}
