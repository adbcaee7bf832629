package dev.treadle.internal.diag.dump;

import dev.treadle.internal.jdk.JdkExecutors;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.Executor;

/**
 * One of the JDK's executors at one moment.
 *
 * @param tasks those that are queued, or the first of very many
 */
public record ThreadPool(Executor executor, List<Thread> workers, List<Object> tasks) {
    /** Finds executors by their workers. */
    static List<ThreadPool> among(List<Thread> threads) {
        IdentityHashMap<Executor, List<Thread>> workers = new IdentityHashMap<>();
        for (Thread thread : threads) {
            Executor executor = JdkExecutors.executorOf(thread);
            if (executor != null && thread.isAlive())
                workers.computeIfAbsent(executor, _ -> new ArrayList<>()).add(thread);
        }
        List<ThreadPool> pools = new ArrayList<>();
        workers.forEach(
                (executor, own) -> pools.add(new ThreadPool(executor, own, JdkExecutors.queuedTasks(executor))));
        return pools;
    }

    public int queued() {
        return Math.max(tasks.size(), JdkExecutors.queueLength(executor));
    }

    public boolean isSaturated() {
        return !tasks.isEmpty() && JdkExecutors.areAllBusy(executor, workers);
    }
}
