package dev.treadle.preemption;

import dev.treadle.sync.Mutex;
import dev.treadle.sync.RWMutex;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Holders of locks take turns with many loops on one P. Each needs more than a turn to let go, so without help every loop
 * would run before its waiter does. Prints how many did.
 */
final class LockLine {
    static final int LOOPS = 50;

    private static final int MORE_THAN_A_TURN_MILLIS = 15;
    private static final List<Holder> HOLDERS = new ArrayList<>();

    private LockLine() {}

    private static final class Holder {
        final String name;
        final Runnable acquire;
        volatile boolean holds;
        volatile boolean wanted;

        Holder(String name, Runnable acquire) {
            this.name = name;
            this.acquire = acquire;
            HOLDERS.add(this);
        }

        void hold() {
            holds = true;
            while (!wanted) Thread.onSpinWait();
            Work.compute(MORE_THAN_A_TURN_MILLIS);
        }
    }

    private static final class Initialized {
        static {
            HOLDERS.getFirst().hold();
        }

        static void touch() {}
    }

    static void main() throws InterruptedException {
        new Holder("initializer", Initialized::touch);
        Work.start(Initialized::touch);
        Holder monitor = new Holder("monitor", () -> inMonitor(() -> {}));
        Work.start(() -> inMonitor(monitor::hold));
        var mutex = new Mutex();
        hold("Mutex", mutex, mutex);
        var reentrant = new ReentrantLock();
        hold("ReentrantLock", reentrant, reentrant);
        for (boolean reads : new boolean[] {true, false}) {
            String waiter = reads ? " for a reader" : " for a writer";
            for (var lock : List.of(new ReentrantReadWriteLock(), new RWMutex())) {
                hold(
                        lock.getClass().getSimpleName() + waiter,
                        lock.writeLock(),
                        reads ? lock.readLock() : lock.writeLock());
            }
        }
        // The holders are older, so they have dropped to the second level once the loops take turns.
        Loops loops = new Loops(LOOPS).awaitRound().awaitRound();
        for (Holder holder : HOLDERS) {
            while (!holder.holds) Work.nap();
            Work.start(() -> {
                        long[] before = loops.counts();
                        holder.wanted = true;
                        holder.acquire.run();
                        long moved = loops.movedSince(before);
                        IO.println(holder.name + "=" + moved);
                    })
                    .join();
        }
    }

    private static synchronized void inMonitor(Runnable body) {
        body.run();
    }

    private static void hold(String name, Lock held, Lock awaited) {
        var holder = new Holder(name, () -> under(awaited, () -> {}));
        Work.start(() -> under(held, holder::hold));
    }

    private static void under(Lock lock, Runnable body) {
        lock.lock();
        try {
            body.run();
        } finally {
            lock.unlock();
        }
    }
}
