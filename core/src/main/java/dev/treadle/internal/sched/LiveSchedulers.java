package dev.treadle.internal.sched;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The schedulers of this JVM that have started and not yet ended, for whoever reports on them. */
public final class LiveSchedulers {
    private static final AtomicReference<Totals> TOTALS =
            new AtomicReference<>(new Totals(List.of(), 0, 0, 0, 0, 0, 0));

    private static volatile @Nullable Supplier<SchedulerCore> adopting;

    /** The live schedulers, with the counts of those that have ended: in one value, so that sums over both never fall. */
    public record Totals(
            List<SchedulerCore> live,
            long goroutinesCreated,
            long threadsCreated,
            long steals,
            long handOffs,
            long preemptions,
            long detaches) {

        private Totals with(SchedulerCore started) {
            var all = new ArrayList<>(live);
            all.add(started);
            return new Totals(
                    List.copyOf(all), goroutinesCreated, threadsCreated, steals, handOffs, preemptions, detaches);
        }

        private Totals without(SchedulerCore ended) {
            var rest = new ArrayList<>(live);
            rest.remove(ended);
            MachinePool.Totals machines = ended.machines.totals();
            return new Totals(
                    List.copyOf(rest),
                    goroutinesCreated + ended.lifecycle.count().created(),
                    threadsCreated + machines.created() + 1, // With sysmon.
                    steals + machines.steals(),
                    handOffs + ended.retaker.handOffs(),
                    preemptions + ended.retaker.preemptions(),
                    detaches + ended.retaker.detaches());
        }
    }

    private LiveSchedulers() {}

    public static List<SchedulerCore> list() {
        return totals().live();
    }

    public static Totals totals() {
        return TOTALS.get();
    }

    public static void add(SchedulerCore started) {
        Totals seen;
        do {
            seen = TOTALS.get();
        } while (!TOTALS.compareAndSet(seen, seen.with(started)));
    }

    public static void remove(SchedulerCore ended) {
        Totals seen;
        do {
            seen = TOTALS.get();
        } while (!TOTALS.compareAndSet(seen, seen.without(ended)));
    }

    /** The agent says how to start the scheduler that adopts virtual threads, which otherwise waits for the first of them. */
    public static void setAdopting(Supplier<SchedulerCore> starter) {
        adopting = starter;
    }

    /** Returns that scheduler, and starts it if need be, so that there is one to report on. It is null without the agent. */
    public static @Nullable SchedulerCore adopting() {
        Supplier<SchedulerCore> starter = adopting;
        return starter == null ? null : starter.get();
    }
}
