package dev.treadle.internal.diag.leak;

import dev.treadle.internal.config.StandardError;
import dev.treadle.internal.diag.dump.GoroutineDump;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.LiveSchedulers;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.sched.WaitReason;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Ends a program under {@code treadle run} whose goroutines all wait, with nothing left to wake one.
 *
 * <p>A false alarm is worse than a miss. A wake-up may be passing through one of the JDK's threads during a check, so
 * several checks in a row must find the schedulers idle, with no goroutine having run in between.
 */
public final class DeadlockDetector implements Runnable {
    private static final long PERIOD_NANOS = 400_000_000;
    private static final int CHECKS = 4;
    private static final int EXIT_STATUS = 2;
    /** More would take seconds to print, and nobody would read them. */
    private static final int MOST_PRINTED = 1000;

    private static final long EXIT_PATIENCE_NANOS = 1_000_000_000;

    private final Thread mainThread;
    private final Thread mainGoroutine;

    private DeadlockDetector(Thread mainThread, Thread mainGoroutine) {
        this.mainThread = mainThread;
        this.mainGoroutine = mainGoroutine;
    }

    /** Watches for as long as the goroutine that runs {@code main} lives. */
    public static void watch(Thread mainThread, Thread mainGoroutine) {
        ServiceThread.start("treadle-deadlock", new DeadlockDetector(mainThread, mainGoroutine));
    }

    @Override
    public void run() {
        long previous = -1;
        long notDeadlockedAt = -1; // Until a goroutine runs, listing them again would give the same answer.
        for (int checks = 0; mainGoroutine.isAlive(); ) {
            sleep(PERIOD_NANOS);
            try {
                long mark = restingMark();
                boolean unchanged =
                        mark >= 0 && mark == previous && mark != notDeadlockedAt && !ExternalWakers.exist(mainThread);
                previous = mark;
                checks = unchanged ? checks + 1 : 0;
                if (checks < CHECKS) continue;
                List<Routine> routines = GoroutineList.routines(_ -> true);
                if (mainGoroutine.isAlive() && allAwaitPeers(routines) && restingMark() == mark) exit(routines);
                notDeadlockedAt = mark;
            } catch (OutOfMemoryError e) {
                checks = 0;
            }
        }
    }

    private static long restingMark() {
        long sum = 0;
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            long mark = Inspector.restingMark(scheduler);
            if (mark < 0) return -1;
            sum += mark;
        }
        return sum;
    }

    private static boolean allAwaitPeers(List<Routine> routines) {
        for (Routine routine : routines) {
            if (!Stacks.waitsWithoutLimit(routine.thread()) || routine.waitReason() == WaitReason.IO) return false;
            if (routine.waitReason() != WaitReason.NONE) continue;
            GoroutineSnapshot snapshot =
                    GoroutineSnapshot.of(routine, null); // Only its stack shows a wait in the JDK's pollers.
            if (snapshot == null || !snapshot.awaitsPeer() || snapshot.awaitsCollector()) return false;
        }
        return true;
    }

    private static void exit(List<Routine> routines) {
        List<Routine> printed = routines.subList(0, Math.min(routines.size(), MOST_PRINTED));
        var text = new StringBuilder("fatal error: all goroutines are asleep - deadlock!\n");
        GoroutineList.snapshots(printed).forEach(snapshot -> text.append('\n').append(GoroutineDump.text(snapshot)));
        int more = routines.size() - printed.size();
        if (more > 0) text.append("\n...").append(more).append(" goroutines elided...");
        StandardError.println(text.toString().stripTrailing());
        // The JDK's own hooks may need a lock that a goroutine holds.
        ServiceThread.start("treadle-exit", () -> System.exit(EXIT_STATUS));
        sleep(EXIT_PATIENCE_NANOS);
        Runtime.getRuntime().halt(EXIT_STATUS);
    }

    private static void sleep(long nanos) {
        long deadline = System.nanoTime() + nanos;
        for (long left = nanos; left > 0; left = deadline - System.nanoTime()) {
            Thread.interrupted(); // It would end every park at once.
            LockSupport.parkNanos(left);
        }
    }
}
