package dev.treadle.junit;

import dev.treadle.internal.kit.DelayedTask;
import dev.treadle.internal.kit.JdkPools;
import dev.treadle.internal.kit.StandIns;
import dev.treadle.time.ChannelTimer;
import dev.treadle.time.TaskTimer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.ThreadFactory;

/**
 * Does the work of the JDK's common pool for one bubble. Each task gets a goroutine, so that the orders which a search
 * tries do not depend on the machine's cores. Only the carrier's thread and its goroutines use it.
 */
final class CommonPool {
    private final ThreadFactory goroutines;
    private final Set<Thread> busy = new LinkedHashSet<>();
    private final Map<DelayedTask, TaskTimer> delayed = new LinkedHashMap<>();

    CommonPool(ThreadFactory goroutines) {
        this.goroutines = goroutines;
    }

    void submit(ForkJoinTask<?> task) {
        Thread worker = goroutines.newThread(() -> {
            try {
                JdkPools.execute(task);
            } finally {
                busy.remove(Thread.currentThread());
            }
        });
        worker.setName("commonPool");
        StandIns.disinherit(worker);
        busy.add(worker);
        worker.start();
    }

    void schedule(DelayedTask task) {
        delayed.put(task, ChannelTimer.afterFunc(Duration.ofNanos(task.nanosLeft()), () -> {
            delayed.remove(task);
            if (task.run()) schedule(task);
        }));
    }

    void cancel(DelayedTask task) {
        TaskTimer timer = delayed.remove(task);
        if (timer != null) timer.stop();
    }

    /** Waits for all tasks but the caller's own, and tells whether they have ended in time. */
    boolean awaitIdle(long nanos) throws InterruptedException {
        Duration deadline = Bubble.elapsed().plusNanos(nanos);
        while (true) {
            Thread worker = busy.stream()
                    .filter(other -> !other.equals(Thread.currentThread()))
                    .findFirst()
                    .orElse(null);
            if (worker == null) return true;
            if (!worker.join(deadline.minus(Bubble.elapsed()))) return false;
        }
    }

    /** Leaves the tasks that are not yet due to the real pool, since what waits for them may outlive the bubble. */
    void release(long nanosAhead) {
        for (DelayedTask task : delayed.keySet()) {
            task.postpone(-nanosAhead);
            task.schedule();
        }
    }
}
