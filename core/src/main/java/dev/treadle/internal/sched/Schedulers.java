package dev.treadle.internal.sched;

import dev.treadle.internal.config.Settings;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The schedulers of this JVM. The default one starts on first use, and never ends. */
public final class Schedulers {
    private static final List<SchedulerCore> LIVE = new CopyOnWriteArrayList<>();

    private static volatile @Nullable SchedulerCore defaultScheduler;

    private Schedulers() {}

    /** Returns the calling goroutine's scheduler, or the default one. */
    public static SchedulerCore current() {
        Machine machine = Hooks.areInstalled() ? Machine.current() : null;
        return machine != null ? machine.scheduler : defaultScheduler();
    }

    public static SchedulerCore defaultScheduler() {
        SchedulerCore scheduler = defaultScheduler;
        return scheduler != null ? scheduler : startDefault();
    }

    public static SchedulerCore start(SchedulerOptions options) {
        return start(options, true);
    }

    /** Returns those that have started and not yet ended. */
    public static List<SchedulerCore> live() {
        return List.copyOf(LIVE);
    }

    static void forget(SchedulerCore scheduler) {
        LIVE.remove(scheduler);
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
        Hooks.install(options.settings());
        var scheduler = new SchedulerCore(options, closable);
        scheduler.maxProcs.begin();
        scheduler.sysmon.start();
        LIVE.add(scheduler);
        return scheduler;
    }
}
