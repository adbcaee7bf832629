package dev.treadle.internal.diag.leak;

import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.jdk.JdkRoots;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Observer;
import dev.treadle.internal.sched.Observers;
import dev.treadle.internal.sched.Routine;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Has the collector prove that waiting goroutines can never wake: whoever could wake one must be able to reach it.
 *
 * <p>The candidates leave the lists that keep every goroutine reachable, and one full collection runs. Left at that, it
 * would free the leaked ones, and cleaners would close their files and sockets. So an unreachable {@link Keeper} holds
 * them all: weak references to them are cleared, which is the proof, and its finalizer then puts them back. Nothing but a
 * finalizer can do that. ZGC and Shenandoah mark a stack's contents strongly even then, and so prove nothing this way.
 */
final class GcLeakDetector implements Observer {
    private static final long FINALIZER_PATIENCE_SECONDS = 10;

    private final long[] ids;
    // Each is written by a waker, and read after the collection's safepoint.
    private final boolean[] woken;
    private final List<WeakReference<Routine>> hidden = new ArrayList<>();
    private final BitSet hiddenIndexes = new BitSet();
    private final BitSet tracked = new BitSet();
    private final CountDownLatch restored = new CountDownLatch(1);

    private GcLeakDetector(long[] ids) {
        this.ids = ids;
        this.woken = new boolean[ids.length];
    }

    /** Returns why this JVM cannot prove leaks without freeing the leaked goroutines, or null if it can. */
    static @Nullable String obstacle() {
        if (!JdkRoots.runsFinalizers()) return "finalization is disabled";
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .map(collector -> collector.getName().split(" ", -1)[0])
                .filter(Set.of("ZGC", "Shenandoah")::contains)
                .map(name -> name + " cannot keep what it proves")
                .findAny()
                .orElse(null);
    }

    /**
     * Returns those of the sorted ids that can never wake, or null if the JVM ran no collection.
     *
     * @param frees whether the collector may free them
     */
    static long @Nullable [] unreachable(long[] ids, boolean frees) {
        var detector = new GcLeakDetector(ids);
        synchronized (GoroutineList.LISTING) {
            Observers.add(detector);
            try {
                return detector.collect(frees);
            } finally {
                Observers.remove(detector);
            }
        }
    }

    @Override
    public void woken(Routine routine, boolean queues) {
        int index = Arrays.binarySearch(ids, routine.id());
        if (index >= 0) woken[index] = true;
    }

    private long @Nullable [] collect(boolean frees) {
        WeakReference<Keeper> keeper = hide(frees);
        LongStream.Builder proved = LongStream.builder();
        try {
            System.gc();
            int next = 0;
            for (int i = hiddenIndexes.nextSetBit(0); i >= 0; i = hiddenIndexes.nextSetBit(i + 1)) {
                if (hidden.get(next++).refersTo(null) && !woken[i]) proved.add(ids[i]);
            }
        } finally {
            restore(hidden.stream().map(Reference::get).filter(Objects::nonNull).toList());
        }
        Keeper uncollected = keeper.get();
        if (uncollected != null) {
            uncollected.giveBack();
            return null;
        }
        if (!frees) awaitFinalizer();
        return proved.build().toArray();
    }

    /** A method of its own, so that no frame holds the goroutines during the collection. */
    private WeakReference<Keeper> hide(boolean frees) {
        List<Routine> candidates = GoroutineList.routines(routine -> Arrays.binarySearch(ids, routine.id()) >= 0);
        var keeper = new Keeper(candidates); // From here on, even a failure ends with all of them put back.
        Set<Thread> trackedThreads = JdkRoots.trackedThreads();
        for (Routine routine : candidates) {
            int index = Arrays.binarySearch(ids, routine.id());
            if (!Stacks.waitsWithoutLimit(routine.thread())) continue;
            hidden.add(new WeakReference<>(routine));
            hiddenIndexes.set(index);
            if (trackedThreads.contains(routine.thread())) tracked.set(index);
            if (Inspector.unlist(routine)) trackedThreads.remove(routine.thread());
        }
        LiveSchedulers.list().forEach(Inspector::dropStaleSlots);
        if (frees) keeper.routines = List.of();
        return new WeakReference<>(keeper);
    }

    private void restore(List<Routine> routines) {
        Inspector.relist(routines);
        Set<Thread> trackedThreads = JdkRoots.trackedThreads();
        for (Routine routine : routines) {
            if (!tracked.get(Arrays.binarySearch(ids, routine.id()))) continue;
            trackedThreads.add(routine.thread());
            if (!routine.thread().isAlive()) trackedThreads.remove(routine.thread());
        }
    }

    private void awaitFinalizer() {
        try {
            // If one of the program's holds it up, dumps miss the leaked goroutines until it has run.
            var _ = restored.await(FINALIZER_PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private final class Keeper {
        private volatile List<Routine> routines;

        Keeper(List<Routine> routines) {
            this.routines = routines;
        }

        void giveBack() {
            restore(routines);
            routines = List.of();
            restored.countDown();
        }

        @Override
        @SuppressWarnings({"removal", "Finalize"})
        protected void finalize() {
            giveBack();
        }
    }
}
