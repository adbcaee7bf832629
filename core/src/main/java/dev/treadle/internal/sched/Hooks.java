package dev.treadle.internal.sched;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.jdk.Carrier;
import dev.treadle.internal.jdk.CheckSignal;
import dev.treadle.internal.jdk.Headroom;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JdkPollers;
import dev.treadle.internal.jdk.JdkTimeouts;
import dev.treadle.internal.jdk.KernelSlice;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.OwnStack;
import dev.treadle.internal.jdk.Prefetch;
import dev.treadle.internal.jdk.SelfTest;
import dev.treadle.internal.jdk.ThreadProbe;
import dev.treadle.internal.poll.Netpoller;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.Timer;
import dev.treadle.internal.timer.TimerBatch;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/** What Treadle does to the JVM, once and for all schedulers. */
final class Hooks {
    /** Keeps our threads out of the application's group, which it may count or interrupt. */
    static final ThreadGroup THREAD_GROUP = new ThreadGroup(rootGroup(), "treadle");

    private static volatile boolean installed;
    private static volatile boolean portable;

    private Hooks() {}

    static boolean areInstalled() {
        return installed;
    }

    /** Tells whether Linux's own interfaces are left alone. */
    static boolean isPortable() {
        return portable;
    }

    static synchronized void install(Settings settings) {
        if (installed) return;
        JavaBase.open();
        portable = settings.portable();
        if (Thread.currentThread().isVirtual()) installFromVirtualThread();
        else installHere();
        installed = true;
    }

    private static void installFromVirtualThread() {
        try {
            CompletableFuture.runAsync(
                            Hooks::installHere,
                            task -> Thread.ofPlatform().name("treadle-start").start(task))
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** Needs a platform thread, to step a virtual one and to start the JDK's pollers. */
    private static void installHere() {
        SelfTest.check();
        loadWhatMachinesNeed();
        JdkTimeouts.install(new Timeouts());
        if (portable) JdkPollers.start();
        else JdkPollers.install(new Sockets.Hook());
        CheckSignal.listen(new Preemption.WovenCheck());
    }

    /** An M or sysmon that loaded a class could wait for a class loader's lock, held by a goroutine that needs it. */
    private static void loadWhatMachinesNeed() {
        Class<?>[] classes = {
            // The first use of a JDK class calls our loader too, which throws on a full heap, perhaps under a lock.
            Math.class,
            Objects.class,
            OutOfMemoryError.class,
            StackOverflowError.class,
            Absentees.Absence.class,
            Carrier.class,
            DueTimers.class,
            HandOffHint.class,
            KernelSlice.class,
            Lease.class,
            Lifecycle.Count.class,
            Locks.class,
            Machine.class,
            MachinePool.Totals.class,
            Netpoller.class,
            Observers.class,
            OwnStack.class,
            Preemption.class,
            Prefetch.class,
            Registry.Cursor.class,
            Registry.Page.class,
            Routine.class,
            SchedDetail.class,
            SchedTrace.class,
            ServiceThread.class,
            Shortage.class,
            Snapshot.class,
            StandardError.class,
            Thief.class,
            Ticks.class,
            Timer.class,
            TimerBatch.class,
            TraceHooks.class,
            Turn.class,
            Turn.Yield.class,
            WaitReason.class
        };
        load(classes);
        var _ = Headroom.suffices();
        var _ = ThreadProbe.ofCurrentThread(portable);
    }

    static void load(Class<?>... classes) {
        try {
            for (Class<?> type : classes) Class.forName(type.getName(), true, type.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new LinkageError("Treadle's jar is incomplete", e);
        }
    }

    private static ThreadGroup rootGroup() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) group = group.getParent();
        return group;
    }

    private static final class Timeouts implements JdkTimeouts.Provider {
        @Override
        public @Nullable ScheduledFuture<?> schedule(Runnable wake, long delayNanos) {
            if (!(Thread.currentThread() instanceof Machine machine)) return null;
            var timer = new Timer(Clock.after(delayNanos), wake);
            if (machine.routine != null) timer.setSleeper(machine.routine.thread());
            machine.scheduler.addTimer(timer);
            return timer;
        }
    }
}
