package dev.treadle.trials;

import com.sun.management.ThreadMXBean;
import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.sysmon.Suspender;
import dev.treadle.internal.sysmon.Suspension;
import dev.treadle.testing.Await;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.zip.Deflater;

/** The programs of {@code SuspenderIT}. They are in this package because no thread stays stopped in an internal one. */
public final class SuspensionTrials {
    static volatile Object sink;

    private SuspensionTrials() {}

    /** A goroutine in a loop, and the means to stop its M. */
    private static final class Target {
        final AtomicLong steps = new AtomicLong();
        final AtomicInteger heartbeat = new AtomicInteger();
        final Suspender suspender;
        final Thread goroutine;
        final Suspension suspension;

        Target(Runnable before, Runnable step) {
            var mounted = new CompletableFuture<Suspension>();
            goroutine = Go.go(() -> {
                        before.run();
                        mounted.complete(new Suspension(
                                VirtualThreads.currentCarrier(), ThreadProbe.ofCurrentThread(true), heartbeat));
                        while (true) {
                            step.run();
                            steps.incrementAndGet();
                        }
                    })
                    .thread();
            suspension = mounted.join();
            ThreadProbe.link(true);
            Suspender.start(Thread.currentThread().getThreadGroup());
            Await.until(() -> Suspender.status() != SchedulerStats.Suspension.STARTING);
            suspender = Suspender.ifReady();
            if (suspender == null) throw new AssertionError(Suspender.status().name(), Suspender.failure());
        }

        boolean tryStop() {
            suspension.requestStop(goroutine, suspender);
            await(() -> suspension.isStopped() || suspension.isRefused());
            return suspension.isStopped();
        }

        void stop() {
            while (!tryStop()) LockSupport.parkNanos(10_000);
        }

        void resume() {
            long before = steps.get();
            suspension.release();
            await(() -> !suspension.isStopped() && steps.get() > before);
        }

        private void await(BooleanSupplier condition) {
            while (!condition.getAsBoolean()) {
                heartbeat.incrementAndGet();
                LockSupport.parkNanos(10_000);
            }
        }
    }

    public static final class AfterMonitor {
        static void main() {
            var monitor = new Object();
            var target = new Target(() -> waitBriefly(monitor), () -> {});
            int moved = 0;
            for (int i = 0; i < 100; i++) {
                target.stop();
                long steps = target.steps.get();
                LockSupport.parkNanos(1_000_000);
                if (target.steps.get() != steps) moved++;
                target.resume();
            }
            System.out.print(moved + " moved while stopped");
        }
    }

    @SuppressWarnings("WaitNotInLoop")
    private static void waitBriefly(Object monitor) {
        synchronized (monitor) {
            try {
                monitor.wait(1);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    /** Enters a critical region every few microseconds, beside goroutines that need memory to unmount. */
    public static final class Gzip {
        private static final int ATTEMPTS = Integer.getInteger("attempts", 500);

        static void main() {
            byte[] data = new byte[200];
            new Random(1).nextBytes(data);
            var deflater = new Deflater();
            byte[] out = new byte[1000];
            var target = new Target(() -> {}, () -> {
                deflater.setInput(data);
                deflater.deflate(out, 0, out.length, Deflater.SYNC_FLUSH);
                for (int i = 0; i < 1000; i++) sink = data;
            });
            Go.go(() -> {
                while (true) Go.go(() -> descend(200)).join();
            });
            for (int attempts = 0, stops = 0; attempts < ATTEMPTS || stops < 20; attempts++) {
                // This much needs a collection, which would wait for a thread that is stopped in a critical region.
                if (target.tryStop() && stops++ < 20) {
                    for (int i = 0; i < 100; i++) sink = new byte[100_000];
                }
                target.resume();
            }
            System.out.print("allocated beside every stop");
        }

        @SuppressWarnings("ThreadPriorityCheck")
        private static void descend(int depth) {
            if (depth == 0) Thread.yield();
            else descend(depth - 1);
        }
    }

    /** Loading a class allocates too. The stops are enough for the compilers to replace the code. */
    public static final class Cold {
        static void main() {
            var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            var deflater = new Deflater();
            byte[] data = new byte[100];
            var target = new Target(() -> {}, () -> {
                deflater.setInput(data);
                deflater.deflate(data, 0, data.length, Deflater.SYNC_FLUSH);
                for (int i = 0; i < 1000; i++) sink = data;
            });
            List<Long> ids = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().matches("treadle-(suspender|watchdog)"))
                    .map(Thread::threadId)
                    .toList();
            if (ids.size() != 2) throw new AssertionError(ids);
            long bytes = 0;
            long waits = 0;
            for (int sign : new int[] {-1, 1}) {
                for (long id : ids) {
                    bytes += sign * threads.getThreadAllocatedBytes(id);
                    waits += sign * threads.getThreadInfo(id).getBlockedCount();
                }
                for (int i = 0; i < Integer.getInteger("attempts", 4000) && sign < 0; i++) {
                    target.tryStop();
                    target.resume();
                }
                if (sign < 0) outliveHeartbeat(target);
            }
            System.out.print(bytes + " bytes, " + waits + " waits for a monitor");
        }
    }

    private static void outliveHeartbeat(Target target) {
        target.stop();
        long steps = target.steps.get();
        Await.until(() -> target.steps.get() > steps);
    }

    public static final class Abandoned {
        static void main(String[] args) {
            var target = new Target(() -> {}, () -> {});
            if (args[0].equals("heartbeat")) {
                outliveHeartbeat(target);
            } else {
                target.stop();
                long steps = target.steps.get();
                target.suspender.interrupt();
                target.await(() -> target.steps.get() > steps && Suspender.ifReady() == null);
            }
            System.out.print("runs again");
        }
    }

    /** Spends much of its time under a channel's spin lock, which the main thread takes at each stop. */
    public static final class OwnCode {
        static void main() {
            Channel<String> channel = Channel.buffered(1);
            var target = new Target(() -> {}, () -> {
                channel.trySend("in");
                channel.tryReceive();
            });
            Thread.ofPlatform().daemon().start(() -> target.await(() -> false));
            for (int i = 0; i < 500; i++) {
                if (target.tryStop()) {
                    channel.trySend("from outside");
                    channel.tryReceive();
                }
                target.resume();
            }
            System.out.print("the channel was free at every stop");
        }
    }
}
