package dev.treadle.internal.doctor;

import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.dump.WaitGraph;
import dev.treadle.internal.jdk.JdkExecutors;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Routine;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Picks goroutines so that a million idle connections do not hide a few that are stuck. It sorts all of them by what can be
 * seen without a stack, and takes some of each sort. It picks by id, so the next sample has the same ones.
 */
final class StratifiedSample {
    private static final int PER_STRATUM = 128;
    /** Goroutines of further sorts share one stratum. */
    private static final int MOST_STRATA = 64;

    private final Map<Integer, Stratum> strata = new HashMap<>();
    private final int startTick;
    private final boolean seesTasks = WaitGraph.hasInternals();

    private static final class Stratum {
        final List<Routine> picked = new ArrayList<>();
        /** A power of two, so that a sparser sample is part of a denser one. */
        int stride = 1;

        void offer(Routine routine) {
            if (GoroutineList.isSampled(routine.id(), stride)) picked.add(routine);
            if (picked.size() <= PER_STRATUM) return;
            stride *= 2;
            picked.removeIf(one -> !GoroutineList.isSampled(one.id(), stride));
        }
    }

    private StratifiedSample(int startTick) {
        this.startTick = startTick;
    }

    /** Returns each picked goroutine, with the number that it stands for. */
    static Map<Routine, Integer> take(int startTick) {
        var sample = new StratifiedSample(startTick);
        var _ = GoroutineList.routines(routine -> {
            sample.stratumOf(routine).offer(routine);
            return false;
        });
        Map<Routine, Integer> weights = new LinkedHashMap<>();
        for (Stratum stratum : sample.strata.values()) stratum.picked.forEach(one -> weights.put(one, stratum.stride));
        return weights;
    }

    private Stratum stratumOf(Routine routine) {
        Thread thread = routine.thread();
        int state = VirtualThreads.state(thread);
        int key = Stacks.isWaiting(state) && Inspector.waitingSince(routine) - startTick < 0 ? state : ~state;
        key = 31 * key + routine.waitReason().hashCode();
        key = 31 * key + typeOf(LockSupport.getBlocker(thread));
        key = 31 * key + typeOf(seesTasks ? JdkExecutors.taskOf(thread) : null);
        if (strata.size() >= MOST_STRATA && !strata.containsKey(key)) key = 0;
        return strata.computeIfAbsent(key, _ -> new Stratum());
    }

    private static int typeOf(@Nullable Object object) {
        return object == null ? 0 : object.getClass().hashCode();
    }
}
