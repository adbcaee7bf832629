package dev.treadle.internal.boot;

import dev.treadle.internal.config.SchedulerOptions;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.spawn.UncaughtHandler;
import dev.treadle.internal.sysmon.MaxProcs;
import dev.treadle.internal.sysmon.Sysmon;
import dev.treadle.internal.trace.TraceFile;
import java.lang.Thread.UncaughtExceptionHandler;
import java.util.OptionalInt;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Starts schedulers. The default one starts on first use, and never ends. */
public final class Schedulers {
    /** The test kit's M and the sysmon that never starts, so that no other M can be had. */
    private static final int STEPPED_THREADS = 2;

    private static volatile @Nullable SchedulerCore defaultScheduler;

    /** Starts the default scheduler when it is asked for. A lambda would slow the JVM's start. */
    public static final class Default implements Supplier<SchedulerCore> {
        @Override
        public SchedulerCore get() {
            return defaultScheduler();
        }
    }

    private Schedulers() {}

    /** Returns the calling goroutine's scheduler, or the default one. */
    public static SchedulerCore current() {
        Machine machine = Bootstrap.isInstalled() ? Machine.current() : null;
        return machine != null ? machine.scheduler() : defaultScheduler();
    }

    public static SchedulerCore defaultScheduler() {
        SchedulerCore scheduler = defaultScheduler;
        return scheduler != null ? scheduler : startDefault();
    }

    public static SchedulerCore start(SchedulerOptions options) {
        return start(options, true);
    }

    /** Returns one with a single P and no thread, for a {@link Stepper}. The JVM must have had a scheduler before. */
    public static SchedulerCore unstarted(Settings settings, UncaughtExceptionHandler handler) {
        return create(
                new SchedulerOptions(
                        settings,
                        "treadle-test",
                        OptionalInt.of(1),
                        STEPPED_THREADS,
                        OptionalInt.empty(),
                        false,
                        handler,
                        null),
                false);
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
        SchedulerCore scheduler = create(options, closable);
        scheduler.monitor().thread().start();
        LiveSchedulers.add(scheduler);
        return scheduler;
    }

    private static SchedulerCore create(SchedulerOptions options, boolean closable) {
        var scheduler = new SchedulerCore(options, closable, new UncaughtHandler(options), new Sysmon.Factory());
        MaxProcs.of(scheduler).begin();
        return scheduler;
    }
}
