package dev.treadle.parity;

import dev.treadle.testing.Await;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** What an adopted thread looks like, and how it ends. */
final class Threads {
    private Threads() {}

    private static void fail() {
        throw new IllegalStateException("oops");
    }

    private static void describe() {
        Thread self = Thread.currentThread();
        IO.println(List.of(
                self.getName(),
                self.isDaemon(),
                self.getPriority(),
                self.getThreadGroup(),
                self.getUncaughtExceptionHandler(),
                self.getContextClassLoader().getName()));
    }

    /** Returns threads that wait for good, and that nobody can reach. */
    private static List<WeakReference<Thread>> abandon(int count) {
        var abandoned = new ArrayList<WeakReference<Thread>>();
        for (int i = 0; i < count; i++) {
            Thread thread = Thread.startVirtualThread(() -> {
                while (true) LockSupport.park();
            });
            Await.until(() -> thread.getState() == Thread.State.WAITING);
            abandoned.add(new WeakReference<>(thread));
        }
        return abandoned;
    }

    @Same
    static final class Attributes {
        static void main() throws InterruptedException {
            Thread.startVirtualThread(Threads::describe).join();
            Thread.startVirtualThread(() -> {
                        Thread child = Thread.ofVirtual().name("child").start(Threads::describe);
                        Await.until(() -> !child.isAlive());
                    })
                    .join();
        }
    }

    @Same
    static final class Uncaught {
        static void main() throws InterruptedException {
            Thread.ofVirtual().name("worker").start(Threads::fail).join();
            Thread.startVirtualThread(Threads::fail).join();
            Thread.ofVirtual()
                    .uncaughtExceptionHandler((_, failure) -> IO.println("its own: " + failure))
                    .start(Threads::fail)
                    .join();
            Thread.setDefaultUncaughtExceptionHandler((_, failure) -> {
                IO.println("the default: " + failure);
                fail();
            });
            Thread.startVirtualThread(Threads::fail).join();
        }
    }

    @Same("-Djdk.trackAllThreads=false")
    static final class UntrackedAreCollected {
        static void main() {
            List<WeakReference<Thread>> abandoned = abandon(100);
            Await.until(() -> {
                System.gc();
                return abandoned.stream().allMatch(thread -> thread.refersTo(null));
            });
            IO.println("collected");
        }
    }

    @Same
    static final class TrackedAreKept {
        static void main() {
            List<WeakReference<Thread>> abandoned = abandon(10);
            System.gc();
            IO.println(
                    abandoned.stream().filter(thread -> thread.refersTo(null)).count() + " collected");
        }
    }
}
