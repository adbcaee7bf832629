package dev.treadle.internal.boot;
import dev.treadle.internal.sched.SchedulerTotals;
import dev.treadle.internal.config.SchedulerOptions;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.trace.TraceFile;
import dev.treadle.internal.sysmon.SchedulerSnapshot;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.jdk.JdkPatches;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The schedulers of this JVM. The default one starts on first use, and never ends. */
public final class Schedulers {
    private static final AtomicReference<SchedulerTotals> ROLL =
            new AtomicReference<>(new SchedulerTotals(List.of(), 0, 0, 0, 0, 0, 0));

    private static volatile @Nullable SchedulerCore defaultScheduler;

    private Schedulers() {}

    /** Returns the calling goroutine's scheduler, or the default one. */
    public static SchedulerCore current() {
        Machine machine = Bootstrap.areInstalled() ? Machine.current() : null;
        return machine != null ? machine.scheduler : defaultScheduler();
    }

    public static SchedulerCore defaultScheduler() {
        SchedulerCore scheduler = defaultScheduler;
        return scheduler != null ? scheduler : startDefault();
    }

    /** For whoever reports on it: under the agent, the default scheduler may be waiting for the first virtual thread. */
    public static void startDefaultUnderAgent() {
        if (JdkPatches.isInstalled()) defaultScheduler();
    }

    /** Tells whether the JVM has been readied for schedulers. Until then the JDK's virtual threads may be uninitialized. */
    public static boolean isJvmReady() {
        return Bootstrap.areInstalled();
    }

    public static SchedulerCore start(SchedulerOptions options) {
        return start(options, true);
    }

    /** Returns those that have started and not yet ended. */
    public static List<SchedulerCore> live() {
        return roll().live();
    }

    public static SchedulerTotals roll() {
        return ROLL.get();
    }

    static void forget(SchedulerCore scheduler) {
        SchedulerSnapshot last = SchedulerSnapshot.of(scheduler);
        SchedulerTotals seen;
        do {
            seen = ROLL.get();
        } while (!ROLL.compareAndSet(seen, seen.without(scheduler, last)));
    }

    private static synchronized SchedulerCore startDefault() {
        SchedulerCore scheduler = defaultScheduler;
        if (scheduler == null) {
            scheduler = start(SchedulerOptions.ofDefault(Settings.read()), false);
            defaultScheduler = scheduler;
        }
        return scheduler;
    }

    private static SchedulerCore start(SchedulerOptions options, boolean closable) {
        options.settings().validate();
        Bootstrap.install(options.settings());
        String trace = options.settings().traceFile();
        if (!trace.isEmpty()) TraceFile.startForSetting(trace);
        var scheduler = new SchedulerCore(options, closable);
        scheduler.maxProcs.begin();
        scheduler.sysmon.start();
        SchedulerTotals seen;
        do {
            seen = ROLL.get();
        } while (!ROLL.compareAndSet(seen, seen.with(scheduler)));
        return scheduler;
    }
}
