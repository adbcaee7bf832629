package dev.treadle.junit;

import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.Frames;
import dev.treadle.internal.jdk.JdkFrames;
import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.kit.Callers;
import dev.treadle.internal.kit.JdkWaits;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells which waits something outside the bubble may end, so that the clock must not jump meanwhile. Some show it by their call or by
 * their lock's owner. A wait on a channel or a future shows nothing, since any thread might complete it; there the
 * evidence is that the bubble has handed work out, or that other threads are at work.
 */
final class OutsideWaits {
    private static final List<String> TEST_RUNNERS = Stream.concat(
                    Callers.TEST_RUNNERS.stream(), Stream.of("dev.treadle.junit."))
            .toList();

    private final Members members;
    private final Set<Member> inOutsideCalls = new LinkedHashSet<>();
    private final Set<Member> atLocks = new LinkedHashSet<>();

    /** Each costs a walk of a stack, and holds until that goroutine runs again. */
    private final Map<Member, Stacks.Monitors> monitors = new HashMap<>();

    /** Where work was last handed to an outside thread. The test's thread reads it too. */
    private volatile @Nullable CallSite handOver;

    private long handedOverAt;

    /** The last submission to each pool whose workers have not turned out to be the bubble's own. */
    private final IdentityHashMap<Executor, Submission> submissions = new IdentityHashMap<>();

    private record Submission(CallSite site, long at) {}

    OutsideWaits(Members members) {
        this.members = members;
    }

    /** The running goroutine has started or woken a thread that is not the bubble's. */
    void noteHandOver() {
        CallSite site = CallSite.here();
        if (site.toString().startsWith("ReentrantLock.unlock")) return; // Sharing a lock hands no work over.
        handOver = site;
        handedOverAt = System.nanoTime();
    }

    /** A worker that is between two tasks takes the next without being woken, so the submission is the only sign. */
    void noteSubmission(Executor pool) {
        submissions.put(pool, new Submission(CallSite.here(), System.nanoTime()));
    }

    void forgetSubmission(Executor pool) {
        submissions.remove(pool);
    }

    @Nullable
    CallSite handOver() {
        return handOver;
    }

    /** Returns how much of {@code patienceNanos} is left since work was last handed out. No goroutine is runnable. */
    long leftToAnswer(long patienceNanos) {
        for (Submission submission : submissions.values()) {
            if (handOver != null && submission.at() - handedOverAt <= 0) continue;
            handOver = submission.site();
            handedOverAt = submission.at();
        }
        submissions.clear();
        return handOver == null ? 0 : patienceNanos - (System.nanoTime() - handedOverAt);
    }

    void noteRunning(Member member) {
        inOutsideCalls.remove(member);
        atLocks.remove(member);
        monitors.remove(member);
    }

    void noteBlocked(Member member) {
        if (Locks.awaitsLock(member.thread())) atLocks.add(member);
    }

    /** Takes a goroutine that has just blocked in the JDK's code. */
    void noteCall(Member member, CallSite site) {
        List<StackTraceElement> frames = site.inside();
        boolean waitsOnMonitor = !frames.isEmpty() && JdkFrames.isObjectWait(frames.getFirst());
        if (waitsOnMonitor || isBlockedOnMonitor(member)) members.noteAtMonitor(member);
        for (StackTraceElement frame : frames) {
            // Only a platform thread is joined through its monitor.
            boolean joins = waitsOnMonitor && frame.getMethodName().equals("join");
            if (joins || JdkWaits.waitsOutside(frame)) inOutsideCalls.add(member);
        }
    }

    /** Tells whether a goroutine that has just blocked wants a lock that no goroutine of the bubble holds. */
    boolean wantsForeignLock(Member member, int state) {
        if (VirtualThreads.isBlockedOnMonitor(state)) return wantsMonitorBeyond(member, ownedMonitors());
        return wantsLockBeyond(member, false);
    }

    /** Returns a goroutine whose wait only the outside can end. None is runnable. */
    @Nullable
    Member firstWaiter() {
        if (!inOutsideCalls.isEmpty()) return inOutsideCalls.iterator().next();
        for (Member member : atLocks) {
            if (wantsLockBeyond(member, true)) return member;
        }
        Set<Object> owned = null;
        for (Member member : members.atMonitors()) {
            if (!isBlockedOnMonitor(member)) continue;
            if (owned == null) owned = ownedMonitors();
            if (wantsMonitorBeyond(member, owned)) return member;
        }
        return null;
    }

    /**
     * Names the threads that run the user's code, or will wake by themselves to do so. Daemons are left out, or any
     * library's housekeeping would cast doubt on every deadlock.
     */
    static Set<String> threadsAtWork() {
        var names = new TreeSet<String>();
        Thread.getAllStackTraces().forEach((thread, stack) -> {
            if ((!thread.isDaemon() || thread instanceof ForkJoinWorkerThread) && isActive(thread) && isUsers(stack)) {
                names.add("thread \"" + Text.inert(thread.getName()) + "\"");
            }
        });
        Schedulers.defaultScheduler().forEachRoutine(routine -> {
            if (isActive(routine.thread()) && isUsers(Stacks.of(routine.thread()))) {
                names.add("goroutine " + routine.id() + " of the default scheduler");
            }
        });
        return names;
    }

    private static boolean isActive(Thread thread) {
        Thread.State state = thread.getState();
        return state != Thread.State.WAITING && thread.isAlive();
    }

    private static boolean isUsers(StackTraceElement[] stack) {
        return Arrays.stream(stack).anyMatch(frame -> Frames.isProgram(frame) || JdkWaits.awaitsTimedTask(frame))
                && Stream.of(stack)
                        .noneMatch(frame -> TEST_RUNNERS.stream().anyMatch(frame.getClassName()::startsWith));
    }

    private Set<Object> ownedMonitors() {
        Set<Object> owned = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Member member : members.live()) owned.addAll(monitorsOf(member).owned());
        return owned;
    }

    /** The JVM names no monitor for one that has been unblocked since, nor for one on its way out of a wait. */
    private boolean wantsMonitorBeyond(Member member, Set<Object> owned) {
        Object wanted = monitorsOf(member).wanted();
        return wanted == null ? !isBlockedOnMonitor(member) : !owned.contains(wanted);
    }

    private Stacks.Monitors monitorsOf(Member member) {
        return monitors.computeIfAbsent(member, _ -> Stacks.monitorsOf(member.thread()));
    }

    private static boolean isBlockedOnMonitor(Member member) {
        return VirtualThreads.isBlockedOnMonitor(VirtualThreads.state(member.thread()));
    }

    /**
     * A {@code ReentrantLock} with no owner is passing to or from an outsider, unless a goroutine that has yet to run is
     * ahead in its queue. That happens at an unfair one too, to a waiter that comes back from a condition.
     */
    private boolean wantsLockBeyond(Member member, boolean allBlocked) {
        Thread owner = Locks.awaitedOwner(member.thread());
        if (owner != null) return owner.isAlive() && !members.includes(owner);
        Object blocker = LockSupport.getBlocker(member.thread());
        if (blocker == null || !JdkWaits.isReentrantLock(blocker)) return false;
        return allBlocked || JdkWaits.aheadOf(member.thread(), blocker).noneMatch(members::includes);
    }
}
