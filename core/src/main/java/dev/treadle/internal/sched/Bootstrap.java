package dev.treadle.internal.sched;

import dev.treadle.internal.config.Settings;
import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.jdk.Allocations;
import dev.treadle.internal.jdk.CarrierWaits;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JdkPatches;
import dev.treadle.internal.jdk.JdkPollers;
import dev.treadle.internal.jdk.JdkTimeouts;
import dev.treadle.internal.os.KernelSlice;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.OwnStack;
import dev.treadle.internal.jdk.Prefetch;
import dev.treadle.internal.jdk.SelfTest;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.jdk.UnsupportedJvmException;
import dev.treadle.internal.poll.Netpoller;
import dev.treadle.internal.sysmon.Suspender;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.CoarseClock;
import dev.treadle.internal.timer.Timer;
import dev.treadle.internal.timer.TimerBatch;
import dev.treadle.internal.trace.EventTexts;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/** What Treadle does to the JVM, once and for all schedulers. */
final class Bootstrap {
    /** Keeps our threads out of the application's group, which it may count or interrupt. */
    static final ThreadGroup THREAD_GROUP = new ThreadGroup(rootGroup(), "treadle");

    private static volatile boolean installed;
    private static volatile boolean portable;

    private Bootstrap() {}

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
        new Installer().runAndWait();
        installed = true;
    }

    /** What is required comes first, so that a JVM which lacks it is left as it was. */
    private static void installHere() {
        SelfTest.check();
        loadWhatMachinesNeed();
        JdkTimeouts.install(new Timeouts());
        Throwable misfit = Prefetch.misfit();
        if (misfit != null) StandardError.warnLeftOut("prefetching", misfit);
        try {
            if (!portable) JdkPollers.install(new Sockets.Hook());
        } catch (UnsupportedJvmException e) {
            StandardError.warnLeftOut("the netpoller", e);
            portable = true;
        }
        if (portable) JdkPollers.leaveToJdk();
    }

    /**
     * An M or sysmon that loaded a class could wait for a class loader's lock, held by a goroutine that needs it.
     * {@code ClassLoadingIT} finds what is missing here.
     */
    private static void loadWhatMachinesNeed() {
        Class<?>[] classes = {
            // The first use of a JDK class calls our loader too, which throws on a full heap, perhaps under a lock.
            Math.class,
            Objects.class,
            OutOfMemoryError.class,
            StackOverflowError.class,
            AllocationMeter.class,
            BlockedMachines.Call.class,
            Inspector.class,
            Inspector.Activity.class,
            Inspector.Delay.class,
            LongJob.class,
            PreemptedMachines.Entry.class,
            PreemptedMachines.Warning.class,
            Stacks.JvmLocks.class,
            Preemptor.Heir.class,
            Suspender.class,
            EventTexts.class,
            DueTimers.class,
            HandOffHint.class,
            JdkPatches.class,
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
            ThreadShortage.class,
            SchedulerSnapshot.class,
            StandardError.class,
            WorkStealer.class,
            CoarseClock.class,
            Timer.class,
            TimerBatch.class,
            TraceHooks.class,
            Turn.class,
            Turn.Yield.class,
            WaitReason.class
        };
        load(classes);
        if (Observers.current != null) load(Stacks.class);
        var _ = StackGuard.suffices();
        Locks.prepare();
        CarrierWaits.prepare();
        var _ = new TreeMap<Long, Routine>().values().iterator(); // For SchedDetail.
        var _ = Allocations.of(Thread.currentThread());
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

    /**
     * Installs on a new platform thread. The caller may be virtual or short of stack, and stepping the self-test's virtual
     * thread would clear its interrupt.
     */
    private static final class Installer implements Runnable {
        private @Nullable Throwable failure;

        void runAndWait() {
            Thread thread = ServiceThread.start("treadle-start", this);
            boolean interrupted = false;
            while (thread.isAlive()) {
                try {
                    thread.join();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
            if (interrupted) Thread.currentThread().interrupt();
            if (failure instanceof VirtualMachineError shortage) throw shortage;
            if (failure != null) throw JavaBase.mismatch(failure);
        }

        @Override
        public void run() {
            try {
                installHere();
            } catch (Throwable e) {
                failure = e;
            }
        }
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
