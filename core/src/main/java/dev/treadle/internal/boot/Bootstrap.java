package dev.treadle.internal.boot;

import dev.treadle.internal.capability.Capability;
import dev.treadle.internal.config.Portable;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.jdk.JdkPatches;
import dev.treadle.internal.jdk.JdkPollers;
import dev.treadle.internal.jdk.JdkTimeouts;
import dev.treadle.internal.jdk.Prefetch;
import dev.treadle.internal.jdk.SelfTest;
import dev.treadle.internal.jdk.SpinHint;
import dev.treadle.internal.jdk.UnsupportedJvmException;
import dev.treadle.internal.os.KernelPoller;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.Machine;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SpinAdvice;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.Timer;
import java.io.FileDescriptor;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/** What Treadle does to the JVM, once and for all schedulers. */
public final class Bootstrap {
    private static volatile boolean installed;

    private Bootstrap() {}

    static boolean isInstalled() {
        return installed;
    }

    /** Readies the JVM as a first scheduler would, and starts none. */
    public static void install() {
        if (!installed) install(Settings.read());
    }

    static synchronized void install(Settings settings) {
        if (installed) return;
        JavaBase.open();
        for (Portable part : settings.portable()) part.turnOn();
        if (!KernelPoller.exists()) Portable.POLLER.turnOn();
        new Installer().runAndWait();
        installed = true;
    }

    /** What is required comes first, so that a JVM which lacks it is left as it was. */
    private static void installHere() {
        SelfTest.check();
        Preloading.loadWhatMachinesNeed();
        JdkTimeouts.install(new Timeouts());
        if (JdkPatches.isInstalled()) SpinHint.answerWith(new SpinAdvice());
        Throwable misfit = Prefetch.misfit();
        if (misfit != null) Capability.PREFETCH.warnLeftOut(misfit);
        try {
            if (!Portable.POLLER.isOn()) JdkPollers.install(new SocketHook());
        } catch (UnsupportedJvmException e) {
            Capability.NETPOLLER.warnLeftOut(e);
            Portable.POLLER.turnOn();
        }
        if (Portable.POLLER.isOn()) JdkPollers.leaveToJdk();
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

    /** Puts the timeouts of goroutines on their Ps' heaps. */
    private static final class Timeouts implements JdkTimeouts.Provider {
        @Override
        public @Nullable ScheduledFuture<?> schedule(Runnable wake, long delayNanos) {
            if (!(Thread.currentThread() instanceof Machine machine)) return null;
            var timer = new Timer(Clock.after(delayNanos), wake);
            Routine sleeper = machine.routine();
            if (sleeper != null) timer.setSleeper(sleeper.thread());
            machine.scheduler().addTimer(timer);
            return timer;
        }
    }

    private static final class SocketHook implements JdkPollers.Provider {
        @Override
        public boolean beginWait(int descriptor, boolean forWriting, @Nullable FileDescriptor socket) {
            return Parking.beginSocketWait(descriptor, forWriting, socket);
        }

        @Override
        public boolean endWait(int descriptor, boolean forWriting) {
            return Parking.endSocketWait(descriptor, forWriting);
        }
    }
}
