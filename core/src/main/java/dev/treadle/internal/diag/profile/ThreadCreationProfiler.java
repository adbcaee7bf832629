package dev.treadle.internal.diag.profile;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.diag.metrics.MetricsCollector;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Inspector.MachineView;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sysmon.SchedulerSnapshot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Charges each M beyond the number of Ps to a goroutine that ties up another M. Sysmon starts the Ms, but its own stack
 * explains nothing and it must not wait to read another's. So a service thread reads the stacks just afterwards.
 */
public final class ThreadCreationProfiler {
    private static final int MOST_STACKS = 10_000;

    @GuardedBy("ThreadCreationProfiler.class")
    private static final Map<List<StackTraceElement>, Long> CAUSES = new HashMap<>();
    /** For each scheduler, the threads that it had created at the last review. */
    @GuardedBy("ThreadCreationProfiler.class")
    private static final Map<SchedulerCore, Integer> SEEN = new WeakHashMap<>();
    /** For each M, the turn that has been charged with a thread. */
    @GuardedBy("ThreadCreationProfiler.class")
    private static final Map<Thread, Long> CHARGED = new WeakHashMap<>();

    private ThreadCreationProfiler() {}

    /** Accounts for the threads that have been created since the last call. */
    public static synchronized void review() {
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            SchedulerSnapshot now = SchedulerSnapshot.of(scheduler);
            int base = Math.min(now.threadsCreated(), now.maxProcs() + 1);
            int seen = SEEN.getOrDefault(scheduler, 0);
            if (now.threadsCreated() == seen) continue;
            SEEN.put(scheduler, now.threadsCreated());
            charge(Pprof.placeholder("processorsAndSysmon"), base - seen);
            chargeHolders(scheduler, now.threadsCreated() - Math.max(seen, base));
        }
    }

    /** Returns the threads ever created, by cause. */
    static synchronized Map<List<StackTraceElement>, Long> causes() {
        review();
        var causes = new HashMap<>(CAUSES);
        long unexplained = MetricsCollector.read().threadsCreated()
                - causes.values().stream().mapToLong(Long::longValue).sum();
        if (unexplained > 0) causes.put(Pprof.placeholder("causeNotSeen"), unexplained);
        return causes;
    }

    @GuardedBy("ThreadCreationProfiler.class")
    private static void chargeHolders(SchedulerCore scheduler, int threads) {
        // No stream here: it would pollute the JIT's type profiles of stream code, and slow the program's own streams.
        List<MachineView> latestFirst = new ArrayList<>(Inspector.machines(scheduler));
        latestFirst.removeIf(machine -> machine.processor() >= 0);
        latestFirst.sort(Comparator.comparingInt(MachineView::since).reversed());
        int left = threads;
        for (MachineView machine : latestFirst) {
            if (left <= 0) return;
            Routine holder = machine.activity() == Activity.BETWEEN ? machine.locked() : machine.routine();
            // A locked goroutine costs one thread, however many turns it takes.
            long turn = holder != null && holder.equals(machine.locked()) ? -holder.id() : machine.turn();
            if (holder == null || Long.valueOf(turn).equals(CHARGED.put(machine.thread(), turn))) continue;
            List<StackTraceElement> stack = Frames.visible(Stacks.of(holder.thread()));
            MachineView after = Inspector.view(machine.thread());
            if (stack.isEmpty() || (turn > 0 && after.turn() != turn)) continue; // The call has returned.
            charge(stack, 1);
            left--;
        }
    }

    @GuardedBy("ThreadCreationProfiler.class")
    private static void charge(List<StackTraceElement> stack, long threads) {
        if (threads > 0 && (CAUSES.size() < MOST_STACKS || CAUSES.containsKey(stack))) {
            CAUSES.merge(stack, threads, Long::sum);
        }
    }
}
