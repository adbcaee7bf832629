package dev.treadle.internal.diag.dump;

import dev.treadle.internal.capability.Capability;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.dump.Dependency.Kind;
import dev.treadle.internal.jdk.JdkExecutors;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.Synchronizers;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.WaitReason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.AbstractQueuedLongSynchronizer;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Who waits for whom, among goroutines and platform threads. Dumps, the search for leaks and the doctor all ask it.
 *
 * <p>The program runs on meanwhile, and each edge is found when it is first asked for. So edges may be of different moments,
 * and a cycle counts only if a later graph has it too.
 */
public final class WaitGraph {
    /** Enough to search some hundred thousand goroutines for a monitor's owner. */
    private static final long SEARCH_NANOS = 3_000_000_000L;

    private static volatile boolean internalsFail;

    private final List<Thread> threads = new ArrayList<>();
    private final JvmLocks jvmLocks;
    private final Function<Thread, @Nullable Dependency> guesses;

    // Each is filled when it is first needed.
    private final IdentityHashMap<Object, List<Thread>> readers = new IdentityHashMap<>();
    private final Map<Thread, ThreadPool> owedBy = new HashMap<>();
    private @Nullable IdentityHashMap<Object, Thread> joined;
    private @Nullable List<ThreadPool> pools;

    /** Has only the edges that the JVM and the JDK record, among these goroutines and the platform threads. */
    public WaitGraph(List<Routine> routines) {
        this(routines, SEARCH_NANOS, false);
    }

    /** If it {@code guesses}, it also has the edges of {@link LikelyDependencies}. */
    public WaitGraph(List<Routine> routines, long searchNanos, boolean guesses) {
        for (Thread thread : Locks.platformThreads()) {
            if (!ServiceThread.isOurs(thread)) threads.add(thread);
        }
        for (Routine routine : routines) threads.add(routine.thread());
        this.jvmLocks = new JvmLocks(threads, searchNanos);
        this.guesses = guesses ? new LikelyDependencies(threads, searchNanos)::of : _ -> null;
    }

    public static String name(Thread thread) {
        Routine routine = Routine.of(thread);
        return routine != null ? "goroutine " + routine.id() : "thread \"" + Text.inert(thread.getName()) + "\"";
    }

    /** Returns null if the thread does not wait, or it is not known for whom. */
    public @Nullable Dependency dependencyOf(Thread waiter) {
        return switch (waiter.getState()) {
            case BLOCKED -> jvmLocks.ofBlocked(waiter);
            case WAITING, TIMED_WAITING -> ofParked(waiter);
            case RUNNABLE -> jvmLocks.ofRunnable(waiter);
            case NEW, TERMINATED -> null;
        };
    }

    public List<Deadlock> deadlocks() {
        Map<Thread, Dependency> edges = new LinkedHashMap<>();
        for (Thread thread : threads) {
            Dependency dependency = dependencyOf(thread);
            if (dependency != null && dependency.kind() != Kind.CHILDREN) edges.put(thread, dependency);
        }
        return Deadlock.in(edges);
    }

    public List<ThreadPool> pools() {
        if (pools != null) return pools;
        pools = hasInternals() ? ThreadPool.among(threads) : List.of();
        for (ThreadPool pool : pools) {
            for (Object task : pool.tasks()) JdkExecutors.forEachWaiter(task, waiter -> owedBy.put(waiter, pool));
        }
        return pools;
    }

    /** Says which edges may be missing, if any. */
    public @Nullable String gap() {
        if (jvmLocks.ranOutOfTime()) return "There were too many goroutines to find the owner of every monitor.";
        if (internalsFail) return "This JDK does not show who holds a read lock, or owes a future.";
        return JvmLocks.cannotSeeMounted()
                ? "Without the module jdk.management, class initializers and the monitors of running goroutines are hidden."
                : null;
    }

    /** Tells whether the fields of the JDK's locks and executors are the known ones. */
    public static boolean hasInternals() {
        if (internalsFail) return false;
        try {
            var _ = Synchronizers.isReadWriteLock(JdkExecutors.class);
            var _ = JdkExecutors.queueLength(Runnable::run);
            return true;
        } catch (LinkageError e) {
            internalsFail = true;
            Capability.WAIT_OWNERS.warnLeftOut(e);
            return false;
        }
    }

    private @Nullable Dependency ofParked(Thread waiter) {
        Thread owner = Locks.awaitedOwner(waiter);
        if (owner != null) return exactly(Kind.LOCK, "a lock", List.of(owner));
        Routine routine = Routine.of(waiter);
        WaitReason reason = routine == null ? WaitReason.NONE : routine.waitReason();
        if (reason == WaitReason.IO || reason == WaitReason.SLEEP) return null;
        Object blocker = LockSupport.getBlocker(waiter);
        Dependency recorded = hasInternals() ? ofBlocker(waiter, blocker) : null;
        if (recorded != null) return recorded;
        boolean inObjectWait = blocker == null && (routine == null || Stacks.isInObjectWait(waiter));
        Thread target = inObjectWait ? jvmLocks.joinedBy(waiter) : null;
        return target != null ? exactly(Kind.JOIN, "the end", List.of(target)) : guesses.apply(waiter);
    }

    private @Nullable Dependency ofBlocker(Thread waiter, @Nullable Object blocker) {
        if (blocker instanceof AbstractQueuedLongSynchronizer lock && Synchronizers.isReadWriteLock(lock))
            return ofReadWriteLock(waiter, lock);
        if (blocker != null && Synchronizers.isLatch(blocker)) {
            Thread target = joined().get(blocker);
            return target == null ? null : exactly(Kind.JOIN, "the end", List.of(target));
        }
        Thread runner = blocker == null ? null : Synchronizers.runnerOf(blocker);
        if (runner != null) return exactly(Kind.FUTURE, "a future", List.of(runner));
        for (ThreadPool pool : pools()) {
            if (blocker != null && !pool.tasks().isEmpty() && JdkExecutors.isRoomIn(pool.executor(), blocker))
                return exactly(Kind.CONSUMER, "room in an executor's queue", pool.workers());
        }
        ThreadPool pool = owedBy.get(waiter);
        return pool == null ? null : exactly(Kind.EXECUTOR, "a queued task", pool.workers());
    }

    /** No writer holds it. Whoever is first in its queue is then a writer, which waits for the readers. */
    private @Nullable Dependency ofReadWriteLock(Thread waiter, AbstractQueuedLongSynchronizer lock) {
        Thread first = lock.getFirstQueuedThread();
        if (first != null && !first.equals(waiter)) return exactly(Kind.WRITER, "a read-write lock", List.of(first));
        List<Thread> holders = readers.computeIfAbsent(lock, _ -> {
            List<Thread> found = new ArrayList<>();
            Thread firstReader = Synchronizers.firstReader(lock);
            if (firstReader != null) found.add(firstReader);
            for (Thread thread : threads) {
                if (!thread.equals(firstReader) && Synchronizers.isLaterReader(lock, thread)) found.add(thread);
            }
            return found;
        });
        return holders.isEmpty() ? null : exactly(Kind.READERS, "a write lock", holders);
    }

    private IdentityHashMap<Object, Thread> joined() {
        if (joined != null) return joined;
        joined = new IdentityHashMap<>();
        for (Thread thread : threads) {
            Object blocker = Synchronizers.joinBlocker(thread);
            if (blocker != null) joined.put(blocker, thread);
        }
        return joined;
    }

    private static Dependency exactly(Kind kind, String subject, List<Thread> threads) {
        return new Dependency(kind, subject, threads, true);
    }
}
